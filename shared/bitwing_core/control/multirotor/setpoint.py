RATE, ANGLE, HEIGHT, LAND = range(4)
PILOTED_MODES = {"rate": RATE, "angle": ANGLE, "height": HEIGHT}
