"""Which moves lost a game, and what would have been better."""
