"""Hardware in the loop: the simulator and a board's control tick, in lockstep."""
