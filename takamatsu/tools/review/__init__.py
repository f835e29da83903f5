"""`replay` and `review`: showing a game, and finding the moves that lost it."""
