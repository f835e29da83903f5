"""A value net: each seat's chance to win, from what the seat that has just moved may know."""
