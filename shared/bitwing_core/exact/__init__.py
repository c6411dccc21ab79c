"""The exact tier: the models as specified, in Q64.64."""
