"""The kernel compiler: plain Python functions to viper, and to overflow-checked Python."""
