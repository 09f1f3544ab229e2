"""What has been collected: pages, their scores, the full-text index and phrases."""
