"""Flies a body under its force models."""
