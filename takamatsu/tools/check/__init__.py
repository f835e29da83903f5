"""`check` tests whether a strategy loads, plays legally and repeats its games."""
