"""The control tick: raw counts and sticks in, pulse widths out, all in one block of words.

Each stage is a function of the block, so a kernel of your own can call any of them.
"""
