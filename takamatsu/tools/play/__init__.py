"""`play` lets a person play against strategies, in the terminal or the browser."""
