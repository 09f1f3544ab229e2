"""Fetching, which runs in a process of its own and knows nothing of Prefect or the database."""
