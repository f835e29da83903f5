"""`balance --playtests`: a group's own games, beside those of the bots."""
