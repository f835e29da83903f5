"""What the tools share for long work: their options, and the folders that save their progress."""
