"""A whole crawl on a small web that is served on loopback."""
