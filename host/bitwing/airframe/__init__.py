"""Airframe files: reading, checking and baking them."""
