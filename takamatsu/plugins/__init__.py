"""This package finds, loads, stores and runs users' strategies and external programs."""
