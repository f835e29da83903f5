"""This package has the `takamatsu-sim` group of commands, and the options that they share."""
