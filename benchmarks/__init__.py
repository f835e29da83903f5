"""`make bench`. Every figure is a ratio within one run, or a seeded simulation."""
