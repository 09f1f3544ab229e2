"""Which link to follow next."""
