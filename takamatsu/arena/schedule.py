"""A schedule computes from a game's number who sits where in that game."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, permutations
from math import comb
from typing import Any

import numpy as np

from takamatsu.seeds import derive

Array = Any

# Over one cycle of these, each entrant follows each other equally often.
CIRCULAR_ORDERS = {
    **{n: [(0, *rest) for rest in permutations(range(1, n))] for n in (2, 3, 4)},
    5: [tuple(seat * k % 5 for seat in range(5)) for k in range(1, 5)],
}


@dataclass(frozen=True)
class Schedule:
    players: int
    entrants: int
    seed: int
    most_lineups: int | None = None
    gauntlet: bool = False
    fixed: tuple[tuple[int, ...], ...] = ()  # Studies give line-ups in place of the round robin.
    own_deals: bool = False  # Each game has its own deal, where rotations would only repeat it.
    in_order: bool = False  # Each line-up keeps its circular order in every deal.

    @cached_property
    def _listed(self) -> tuple[tuple[int, ...], ...]:
        """Return the line-ups (tuples of the entrants at one table), if they are kept as a list.

        They are the field `fixed` if that is set, or if seats outnumber entrants, every way to fill
        the table that uses them all. Otherwise this returns (), and each line-up is computed from
        its number.
        """
        if self.fixed or self.entrants >= self.players:
            return self.fixed
        return tables_of_all(range(self.entrants), self.players)

    @cached_property
    def all_lineups(self) -> int:
        """Return how many different line-ups (groups of entrants at one table) are possible.

        If `gauntlet` is set, only those that include the first entrant count. They come first in
        the numbering, so a line-up has the same number with or without `gauntlet`.
        """
        skip = int(self.gauntlet)
        return len(self._listed) or comb(self.entrants - skip, self.players - skip)

    @property
    def lineups(self) -> int:
        """Return how many line-ups (groups of entrants at one table) play each deal of cards."""
        return min(self.all_lineups, self.most_lineups or self.all_lineups)

    @property
    def games_per_deal(self) -> int:
        return self.lineups * self.players

    def deals_for(self, games: int) -> int:
        """Return how many deals (shuffles of the cards) give each table at least `games` games.

        A table of strategies plays each deal once per seat, so it is `games / players`, rounded up.
        If line-ups are sampled, each plays only some of the deals, and so gets fewer games.
        """
        return -(-games // self.players)

    def seating(self, games: Array) -> tuple[Array, Array, Array]:
        """Return three arrays for these game numbers: deal numbers, line-up numbers and entrants.

        The last is indexed [game, seat]. A line-up is the group of entrants at one table.
        """
        table = games // self.players
        # What depends on the table (a line-up in a deal) is worked out once for all rotations.
        tables = np.arange(table.min(), table.max() + 1)
        if len(tables) > len(games):  # a few games that lie far apart
            parts = (self.seating(games[index : index + 1]) for index in range(len(games)))
            deals, lineups, seats = map(np.concatenate, zip(*parts))
            return deals, lineups, seats
        deal, lineup = np.divmod(tables, self.lineups)
        orders = np.array(CIRCULAR_ORDERS[self.players])
        order = deal
        if self.in_order:
            orders = np.arange(self.players)[None]
        if self.lineups < self.all_lineups:
            lineup = self._shuffled(tables % self.all_lineups)
            order = _scramble(tables, derive(self.seed, "orders"))
        circle = np.take_along_axis(self._members(lineup), orders[order % len(orders)], axis=1)
        seats = np.arange(self.players)
        rotations = circle[:, (seats[:, None] + seats) % self.players].reshape(-1, self.players)
        index = table - tables[0]
        deals = games if self.own_deals else deal[index]
        return deals, lineup[index], rotations[games - tables[0] * self.players]

    def _members(self, lineup: Array) -> Array:
        if self._listed:
            return np.array(self._listed)[lineup]
        # The combinatorial number system, counted from the end of the list.
        rest = comb(self.entrants, self.players) - 1 - lineup
        members = []
        for seats_left in range(self.players, 0, -1):
            counts = np.array([comb(n, seats_left) for n in range(self.entrants)])
            from_end = np.searchsorted(counts, rest, side="right") - 1
            rest = rest - counts[from_end]
            members.append(self.entrants - 1 - from_end)
        return np.stack(members, axis=1)

    def entrants_at(self, games: Array) -> Array:
        """Return an array [game, seat] of the entrants' numbers, for these game numbers."""
        _, _, entrants = self.seating(games)
        return entrants

    def _shuffled(self, indexes: Array) -> Array:
        """Return where each of `indexes` goes in a seeded shuffle of `range(all_lineups)`.

        A line-up is the group of entrants at one table. They may be too many to list, so the
        shuffle is computed by a Feistel network with cycle walking.
        """
        bits = max(2, ((self.all_lineups - 1).bit_length() + 1) // 2)
        mask = (1 << bits) - 1
        values = indexes.copy()
        outside = np.ones(len(values), bool)
        while outside.any():
            left = values[outside] >> bits
            right = values[outside] & mask
            for step in range(6):
                key = derive(self.seed, "line-ups", step)
                left, right = right, left ^ _scramble(right, key) & mask
            values[outside] = left << bits | right
            outside = values >= self.all_lineups
        return values


def tables_of_all(entrants: range, seats: int) -> tuple[tuple[int, ...], ...]:
    """Return every way to fill the seats that uses each entrant, ignoring the seats' order."""
    tables = combinations_with_replacement(entrants, seats)
    return tuple(table for table in tables if len(set(table)) == len(entrants))


def _scramble(numbers: Array, key: int) -> Array:
    words = numbers.astype(np.uint64) + np.uint64(key)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        words = (words ^ words >> np.uint64(31)) * np.uint64(multiplier)
    return (words >> np.uint64(24)).astype(np.int64)
