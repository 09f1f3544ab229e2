"""The raw responses: WARC files, their indexes, and S3."""
