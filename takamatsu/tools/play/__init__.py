"""`play`: a person against strategies, in the terminal or the browser."""
