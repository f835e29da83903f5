"""Measure the calibration of each shipped net on the standard rules, and write it beside the net.

Integers play the games and the result is rounded, so this gives the same files on any machine.
"""

from takamatsu.files import write_whole
from takamatsu.learning.calibrations import measure
from takamatsu.net.files import shipped_path
from takamatsu.rules import standard

MOVES = 4_000_000

for players in range(2, 6):
    net = shipped_path(players)
    calibration = measure(net.read_bytes(), standard(), players, MOVES)
    write_whole(net.with_suffix(".json"), calibration.model_dump_json() + "\n")
