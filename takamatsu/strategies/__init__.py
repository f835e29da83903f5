"""The three kinds of strategy, how a STRATEGY is found and loaded, and the built-ins."""
