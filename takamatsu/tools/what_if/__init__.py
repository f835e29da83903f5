"""`what_if`: what a move is worth when a given strategy plays on."""
