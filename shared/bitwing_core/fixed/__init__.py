"""What kernels are written in: real numbers, 32-bit words, and hand-scaled roots and angles."""
