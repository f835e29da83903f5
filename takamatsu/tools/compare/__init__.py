"""`compare` tests whether one strategy is stronger than another."""
