"""Search, constraints and traces."""
