"""The strategies' base classes, the `Player` interface, and the built-ins."""
