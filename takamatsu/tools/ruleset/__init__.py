"""`rules`: checking, printing and drawing a ruleset."""
