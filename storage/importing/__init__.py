"""Read other programs' WARC files, and folders of documents, as responses."""
