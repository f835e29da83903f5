"""A net made ready for games of one ruleset."""

import mmap
from statistics import fmean

import numpy as np

from takamatsu.net.files import Net
from takamatsu.net.layout import NET
from takamatsu.net.shape import ONE, general_inputs
from takamatsu.rules import Rules, colours_in_play, standard

_POWERS = np.array([round(2 ** (20 - step / ONE)) << 10 for step in range(ONE)])


class LoadedNet:
    """Owns a `PackedNet`. Kernels hold its `address`, so keep this object alive."""

    def __init__(self, net: Net, rules: Rules) -> None:
        self._memory = mmap.mmap(-1, NET.itemsize, access=mmap.ACCESS_COPY)  # aligned, and lazy
        records, weights = np.frombuffer(self._memory, NET), net.weights
        self.address, record = records.ctypes.data, records[0]
        for name, values in (
            *((name, weights[name]) for name in weights if name not in ("second", "third")),
            ("second", weights["second"].reshape(-1, 2, len(weights["third"])).swapaxes(1, 2)),
            ("third", weights["third"].T),
            ("powers", _POWERS),
        ):
            record[name][: len(values)] = values
        turns = colours_in_play(net.about.players)
        record["board_inputs"] = general_inputs(turns) if net.knows_board(rules) else 0
        self.unit = _unit(rules)
        record["points_factor"] = round(2**20 / self.unit / (len(rules.cards.hidden) or 1))


def _unit(rules: Rules) -> float:
    """Return how many points of these rules are one to the net: 1, unless the cards are large."""
    sizes = [fmean(map(abs, (*r.cards.open, *r.cards.hidden))) for r in (rules, standard())]
    ratio = sizes[0] / sizes[1]
    return ratio if ratio > 1.5 else 1.0
