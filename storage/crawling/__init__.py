"""What has been asked for, and what will be: the frontier, hosts, rounds and yields."""
