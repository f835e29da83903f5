"""`train` teaches a net by self-play, or by play against one strategy."""
