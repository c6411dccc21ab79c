"""One object for each kind of vehicle, which accepts, bakes, trims, senses and judges it."""
