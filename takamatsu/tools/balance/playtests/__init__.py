"""`balance --playtests` compares a group's own games with those of the bots."""
