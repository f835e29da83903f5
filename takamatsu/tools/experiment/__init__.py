"""`experiment`: a sweep, a tuning or a rebalancing, declared in a TOML file."""
