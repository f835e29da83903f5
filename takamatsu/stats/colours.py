"""This module sums wins by the set and order of colours, and each colour's points by source.

A *set* says which colours the players hold: one each, or with two players a pair each. So with
two players it is a pairing, such as blue+red against black+purple.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

import numpy as np
import pandas as pd

from takamatsu.rules import Rules, colours_in_play
from takamatsu.rules.ruleset import MAX_COLOURS
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Array, Tally, sums
from takamatsu.stats.tallies import MatchInfo, numbers, turn_orders, without_forfeits

Order = tuple[int, ...]
"""Colours by their numbers, in turn order."""

Holdings = tuple[tuple[int, ...], ...]
"""A set: the colours of each player, sorted."""

PARTS = ("head_start", "first_home", "second_home", "bonus", "stolen")
"""The sources of points, which add up to a colour's score."""


@dataclass(frozen=True)
class _Index:
    """Lookup tables from a game's turn order of colours, as one integer (`_code`), to three things.

    `set_number` says which combination of colours is in play. `circle_number` says in which order
    they sit round the table, whoever starts. `holding` says which of them each seat has.
    """

    sets: list[Holdings]
    circles: int  # how many circular orders each set has
    set_number: Array
    circle_number: Array
    holding: Array  # and then by seat: which of the set's holdings that seat has


def set_names(rules: Rules, players: int) -> list[list[str]]:
    """Return each combination of colours that a game can have, as a list of names, one a player.

    With two players an entry is like `["blue+red", "black+purple"]`. Column `players * number + n`
    of a tally's "set wins" belongs to `names[number][n]`.
    """
    return [
        ["+".join(rules.colours[colour] for colour in held) for held in holdings]
        for holdings in _index_for(rules, players).sets
    ]


def set_members(rules: Rules, players: int) -> Array:
    """Return a boolean array: `[s, p, c]` is whether player `p` has colour `c` in combination `s`.

    The combinations of colours that a game can have are numbered as in `set_names`.
    """
    sets = _index_for(rules, players).sets
    colours = range(len(rules.colours))
    return np.array([[[colour in held for colour in colours] for held in one] for one in sets])


def tally_sets(games: pd.DataFrame, info: MatchInfo, with_orders: bool) -> Tally:
    """Sum each colour's wins separately for each combination of colours in play ("set wins").

    With `with_orders`, also sum them for each circular seating order of the colours ("order wins").
    With two players, a player's pair of colours counts as one. Games with a forfeit are left out,
    with their seat rotations.
    """
    players = info.players
    index = _index_for(info.rules, info.players)
    games = without_forfeits(games, info)
    deal = games.deal.to_numpy()
    win = games.win.to_numpy()
    code = _code(turn_orders(games, info))
    number = index.set_number[code, None]
    holding = index.holding[code]

    columns = len(index.sets) * players
    tally = {"set wins": sums(deal, (number * players + holding).ravel(), columns, win)}
    if with_orders:
        circle = number * index.circles + index.circle_number[code, None]
        column = (circle * players + holding).ravel()
        tally["order wins"] = sums(deal, column, columns * index.circles, win)
    return tally


def _code(orders: Array) -> Array:
    """Encode each turn order, which is a row of colour numbers, as one integer."""
    return orders @ MAX_COLOURS ** np.arange(orders.shape[-1])


def _index_for(rules: Rules, players: int) -> _Index:
    pool = tuple(rules.colours.index(colour) for colour in rules.colour_pool(players))
    return _index(pool, bool(rules.for_players(players).turn_order), players)


@lru_cache(maxsize=64)
def _index(pool: Order, is_fixed: bool, players: int) -> _Index:
    turns = colours_in_play(players)
    orders = [pool] if is_fixed else list(permutations(pool, turns))
    circles: dict[Holdings, list[Order]] = {}
    for order in sorted({_from_lowest(order) for order in orders}):
        circles.setdefault(tuple(sorted(_by_seat(order, players))), []).append(order)
    sets = sorted(circles)

    set_number, circle_number = np.zeros((2, MAX_COLOURS**turns), int)
    holding = np.zeros((MAX_COLOURS**turns, players), int)
    for order, code in zip(orders, _code(np.array(orders))):
        by_seat = _by_seat(order, players)
        holdings = tuple(sorted(by_seat))
        set_number[code] = sets.index(holdings)
        circle_number[code] = circles[holdings].index(_from_lowest(order))
        holding[code] = [holdings.index(held) for held in by_seat]
    return _Index(sets, len(circles[sets[0]]), set_number, circle_number, holding)


def _by_seat(order: Sequence[int], players: int) -> list[tuple[int, ...]]:
    return [tuple(sorted(order[seat::players])) for seat in range(players)]


def _from_lowest(order: Order) -> Order:
    """Rotate a turn order so that it begins with its lowest colour number."""
    first = order.index(min(order))
    return order[first:] + order[:first]


def tally_causes(play: Play, groups: Array) -> Tally:
    """Sum each colour's points by where they came from, such as a head start, a home or a bonus.

    `groups[move, colour]` is how many pieces (samurai) of that colour the move carried.
    """
    rules = play.info.rules
    moves = play.moves
    order = play.order
    mover, scorer = (numbers(moves[key], rules.colours) for key in ("colour", "scorer"))
    points = (moves.open_points + moves.hidden_points).to_numpy()
    taker = scorer.clip(0)
    first_homes = [rules.rooms.index(pair[0]) for pair in rules.homes.values()]
    is_first = np.isin(numbers(moves.destination, rules.rooms), first_homes)
    by_turn = np.array([*rules.scoring.start, *[0] * play.turns][: play.turns])
    start = by_turn + np.array([rules.scoring.head_start.get(c, 0) for c in rules.colours])[order]
    last_markers = play.markers[play.first_move + play.length - 1, : play.turns]
    by_colour = {
        "games": (order.ravel(), None),
        "moves": (mover, None),
        "shared": (mover, np.count_nonzero(groups, axis=1) > 1),
        "markers": (order.ravel(), last_markers.ravel()),
        "hidden": (taker, moves.hidden_points),
        "head_start": (order.ravel(), start.ravel()),
        "first_home": (taker, points * is_first),
        "second_home": (taker, points * ~is_first),
        "bonus": (mover, moves.get("bonus_points", np.zeros(len(moves)))),
        "own_moves": (taker, points * (mover == scorer)),
        "others_moves": (taker, points * (mover != scorer)),
    }
    return {
        f"causes: {name}": np.bincount(colour, values, len(rules.colours))
        for name, (colour, values) in by_colour.items()
    }


def cause_table(tally: Tally, colours: Sequence[str]) -> pd.DataFrame:
    """Return a row for each colour that played, with its mean score and the points' sources.

    The columns in `PARTS`, such as `head_start` and `bonus`, add up to `score`. `own_moves` and
    `others_moves` split its cards' points by who made the move. `shared` is the fraction of its
    moves that took another colour along.
    """
    sums = {key.removeprefix("causes: "): v for key, v in tally.items() if key.startswith("causes")}
    table = pd.DataFrame(sums, index=pd.Index(colours, name="colour")).query("games > 0")
    table["score"] = table.markers + table.hidden
    # Nothing else moves a marker.
    table["stolen"] = table.score - table[list(PARTS[:-1])].sum(axis=1)
    points = table[["score", *PARTS, "own_moves", "others_moves"]]
    return points.div(table.games, axis=0).assign(shared=table.shared / table.moves.clip(lower=1))
