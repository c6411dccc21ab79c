"""Talking to a board: its raw REPL, our frames, and the files that we install."""
