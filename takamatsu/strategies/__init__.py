"""The base classes for strategies, the `Player` interface that runs them, and the built-ins."""
