"""Studies that are declared in a TOML file: sweep, tune and rebalance."""
