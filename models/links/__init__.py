"""Links and the frontier: what is known of each URL, and which ones a round takes."""
