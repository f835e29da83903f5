"""The columns `chance` and `best_chance` of `run.decisions`.

A worker rates the moves, and the parent calibrates the ratings. Importing this loads no kernel.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from takamatsu.rules import Rules
from takamatsu.stats.sums import Array

if TYPE_CHECKING:
    from takamatsu.arena.played import Played


def ratings_of(played: "Played", net: bytes) -> dict[str, Array]:
    """Return the net's ratings of each move that was played, and of the best move there.

    The column `best_is_last` says whether that best move would end the game.
    """
    from takamatsu.engine.layout import scratch
    from takamatsu.net.decisions import list_ratings
    from takamatsu.net.files import parse_net
    from takamatsu.net.loaded import LoadedNet

    loaded = LoadedNet(parse_net(net, "the net"), played.match.rules)
    ratings = np.zeros((2, played.new_moves.sum()))
    best_is_last = np.zeros(played.new_moves.sum(), bool)
    list_ratings.call(*played.logged, loaded.address, ratings, best_is_last, scratch.workspace)
    return {"rating": ratings[0], "best_rating": ratings[1], "best_is_last": best_is_last}


def chances_of(
    columns: Mapping[str, Array], net: bytes, rules: Rules, players: int
) -> dict[str, Array]:
    """Turn the ratings of `ratings_of` into the mover's chances of winning."""
    from takamatsu.arena.calibrations import calibration_for

    calibration = calibration_for(net, rules, players)
    return {
        name: calibration.chances(columns[rating], columns["seat"], columns["best_is_last"])
        for name, rating in (("chance", "rating"), ("best_chance", "best_rating"))
    }
