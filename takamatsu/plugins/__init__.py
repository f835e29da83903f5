"""This package finds, loads, stores and hosts users' strategies, programs included."""
