"""`virtual:pico`: MicroPython's own rp2 port on an emulated RP2040, with parts on its pins."""
