"""The steps of the flows, each over a batch, and the I/O that they need."""
