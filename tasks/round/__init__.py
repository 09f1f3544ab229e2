"""The steps of a round, in the order select, fetch, parse, score, evaluate links, prune tunnels, commit."""
