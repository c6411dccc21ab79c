"""Bakes an airframe's control tick."""
