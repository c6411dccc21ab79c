"""`bitwing bench`: each kernel against the same calculation in floats."""
