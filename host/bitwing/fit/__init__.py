"""Finds the real aircraft from the log of a flight."""
