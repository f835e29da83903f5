"""`replay` shows a game, and `review` finds the moves that lost it."""
