"""How well a net in training plays: its learning curve, and the measurement at the end."""

from dataclasses import replace
from typing import Any

from takamatsu.arena.cells import Cell, challenge, play_cells
from takamatsu.arena.options import Options
from takamatsu.arena.training import Trainer, net_player
from takamatsu.net.files import Net
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.seeds import derive
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.stats.rows import Interval, Row
from takamatsu.stats.sums import Tally

_CURVE_GAMES = 800  # at most, for each point of the learning curve
_FINAL_GAMES = 8000  # at most, for the measurement at the end


def yardstick(trainer: Trainer) -> Entrant:
    """Return the strategy against which the learning curve is measured."""
    return trainer.opponents[0] if trainer.opponents else built_in("heuristic")


def curve_point(trainer: Trainer, net: Net) -> Row:
    """Measure a net's win rate against the `yardstick`, as one point of the learning curve."""
    games = min(_CURVE_GAMES, trainer.games // 40)
    return dict(_win_rate(_play_alone(trainer, net, yardstick(trainer), games, "curve")))


def final_measurement(trainer: Trainer, first: Net, trained: Net) -> dict[str, Any]:
    """Return the fields of `Training` that say whether the net has improved.

    Both nets play the opponent. After self-play, the trained net plays the first.
    """
    games = min(_FINAL_GAMES, max(trainer.games // 5, 100))
    others = trainer.opponents[0] if trainer.opponents else net_player(first, "the first net")
    tally = _play_alone(trainer, trained, others, games, "fresh")
    after = _win_rate(tally)
    before = None
    improved = after["low"] > 1 / trainer.about.players
    if trainer.opponents:
        earlier = _play_alone(trainer, first, others, games, "fresh")
        gain = difference(shares(tally["wins"]), shares(earlier["wins"]))
        before = _win_rate(earlier)
        improved = bool(gain.low[0] > 0)
    return {
        "win_rate": after["estimate"],
        "low": after["low"],
        "high": after["high"],
        "before": before,
        "improved": improved,
        "fresh_games": int(tally["games"]),
        "forfeits": int(tally["forfeits"]),
        "capped": int(tally["capped"]),
    }


def _play_alone(trainer: Trainer, net: Net, others: Entrant, games: int, purpose: str) -> Tally:
    """Play the net in one seat against `others` in the rest, on deals that training never sees."""
    pair = [net_player(net, "the new net"), replace(others, label=f"{others.label} ")]
    options = Options.checked(
        players=trainer.about.players, on_error=trainer.on_error, move_timeout=trainer.move_timeout
    )
    match = challenge(options, trainer.about.rules, pair, seed=derive(trainer.seed, purpose))
    return play_cells(trainer.arena, [Cell(match, max(games, 1), with_entrants=True)], None)[0]


def _win_rate(tally: Tally) -> Interval:
    return shares(tally["wins"])[INTERVAL].iloc[0].to_dict()
