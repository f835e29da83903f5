"""`tournament` and `resume` play a run, and `summary` and `report` read it."""
