"""The arena plays many games, in worker processes here or on a cluster."""
