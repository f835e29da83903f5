"""`population`: which mixes of strategies survive, when those that win more become commoner."""
