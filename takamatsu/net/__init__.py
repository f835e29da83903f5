"""The value net, which estimates each seat's chance to win from what the last mover may know."""
