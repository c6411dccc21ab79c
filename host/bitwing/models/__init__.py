"""Force models. Each follows `protocol.ForceModel`, and runs under CPython and Numba alike."""
