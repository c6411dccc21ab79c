"""Heat in a network of parts, and in motors and batteries. It all compiles under Numba."""
