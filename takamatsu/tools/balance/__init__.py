"""`balance` reports whether a ruleset is fair, whether skill pays, and how it plays."""
