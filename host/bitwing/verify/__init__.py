"""`bitwing verify`: the same inputs to the board and the desktop, compared bit for bit."""
