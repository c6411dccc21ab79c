"""Drivers for the flight loop. None uses the heap once it is made."""
