"""The control tick: raw counts and sticks in, pulse widths out.

inputs -> estimate -> supervisor -> guidance -> Setpoint -> control -> allocation -> outputs

A vehicle is a list of stages. A stage is a function in real numbers that takes, by their types,
the State that it owns, those that it reads, its settings, and what earlier stages have returned.
"""
