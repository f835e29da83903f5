"""What a command asks of the arena, and the folders in which it saves its progress."""
