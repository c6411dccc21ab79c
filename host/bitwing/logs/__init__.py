"""Flight logs: fetching, reading, replaying and exporting them."""
