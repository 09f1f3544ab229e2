"""The rules of the web: URLs, addresses, robots.txt, scope and seeds."""
