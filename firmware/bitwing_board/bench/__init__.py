"""What `bitwing bench` loads into a board's RAM. It is never installed."""
