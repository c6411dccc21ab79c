"""The kernels of the drivers: they parse frames and turn a chip's bytes into the tick's inputs.

Each is safe on any words at all, since its bytes come off a wire: tests/core/test_devices.py
proves that. On the board, a kernel is compiled into the driver that imports it.
"""
