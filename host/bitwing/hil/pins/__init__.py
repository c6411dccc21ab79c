"""`hil --pins`: a flight through the pins of a virtual Pico that runs its own main.py."""
