"""`tournament`, `resume`, `summary` and `report`: playing a run and reading it."""
