"""The engine as Python objects: `Game`, `View`, `Move` and records."""
