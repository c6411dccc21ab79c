"""Compiles kernels and ticks that are written in real numbers into integer programs.

`frame` runs the source into a program that still holds real numbers, each with its range.
`tolerance` finds how finely each is needed, and `scale` then chooses its word.
"""
