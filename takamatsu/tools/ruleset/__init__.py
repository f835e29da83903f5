"""`rules` checks, prints and draws a ruleset."""
