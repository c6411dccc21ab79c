"""The bench test before a first flight."""
