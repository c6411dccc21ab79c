"""The code that runs on both the board and the desktop. It imports neither."""
