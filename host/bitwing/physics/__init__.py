"""Bodies and the media that they move through, in `Fix128`. It all compiles under Numba."""
