"""Prefect flows: crawl, round, and the nightly retrain, phrases and archive."""
