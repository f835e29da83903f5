"""This package wraps the engine in Python objects: `Game`, `View`, `Move` and records."""
