"""Builds what goes on a board, installs it, and lends a board to a user's tests."""
