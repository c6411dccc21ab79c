"""Virtual boards: real MicroPython on an emulated core, behind a serial port."""
