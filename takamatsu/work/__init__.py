"""This package holds what a command asks of the arena, and the folders that save its progress."""
