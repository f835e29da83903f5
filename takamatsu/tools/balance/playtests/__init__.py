"""`balance --playtests` compares games that people played with those of the bots."""
