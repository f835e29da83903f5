"""What is built on many games: compare, balance, experiments and check."""
