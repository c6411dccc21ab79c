"""Turns a thrust stand's readings into the constants that an airframe file takes from them."""
