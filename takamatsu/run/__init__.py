"""Runs: playing a tournament, resuming it, reading it, and replaying one game."""
