"""Board profiles, one TOML file each, and the virtual boards' MicroPython port."""
