"""`population` finds which mixes of strategies survive, when those that win become commoner."""
