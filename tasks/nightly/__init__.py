"""The steps of the nightly flows."""
