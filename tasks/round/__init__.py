"""The steps of a round, in the order fetch, parse, score, evaluate links, prune tunnels, settle, commit."""
