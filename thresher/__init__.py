"""Thresher, a focused web crawler: the command line, the report and the demo."""
