"""The `takamatsu-sim` group of commands, and the options that they share."""
