"""What a strategy is: the base classes, `Player`, and the built-ins."""
