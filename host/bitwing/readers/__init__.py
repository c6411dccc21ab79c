"""Readers of the files that other tools write. Every number is kept exactly as it was written."""
