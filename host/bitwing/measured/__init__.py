"""Summaries and plots of measured data, for the `polar`, `prop` and `stand` commands."""
