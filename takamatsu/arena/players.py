"""The players of one task: which think in the worker, which in hosts, and how they may be asked."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from takamatsu.arena.tasks import Task
from takamatsu.engine.layout import Array
from takamatsu.engine.loop import advance
from takamatsu.game.notation import Notation
from takamatsu.plugins.entrants import built_in
from takamatsu.plugins.hosted import Hosted, Report, Seating
from takamatsu.plugins.hosts import Host, HostLost, Hosts, is_hosted
from takamatsu.plugins.loader import load_player
from takamatsu.strategies.player import Player

_MANY_HOSTS = 12  # In a larger field, each host keeps fewer `Move` objects.


class Players:
    """The players of a task, each by a number.

    That is its entrant's number. Under `--isolate`, an entrant's further seats count on from there.

    Attributes:
        local: The built-ins and programs, and the substitute for a seat that is forfeited.
        kinds: The kind of each entrant that has a move to make.
        overlapping: The hosted entrants that can be asked about many games at once.
        one_game_only: The entrants whose games must not overlap.
    """

    def __init__(self, task: Task, notation: Notation, movers: Collection[int], hosts: Hosts):
        self._task = task
        self._entrants = task.match.entrants
        self._hosts = hosts
        self._used: dict[int, Host] = {}
        self.hosted = [number for number in movers if is_hosted(self._entrants[number])]
        self._seats_each = notation.players if hosts.isolate and self.hosted else 1
        self.substitute = len(self._entrants) * self._seats_each
        # Each entrant has its own global generators, but they may not be those of one process.
        self.share_generators = hosts.isolate or not hosts.are_processes or task.match.shared_random
        self.local: dict[int, Player] = {
            number: load_player(self._entrants[number])
            for number in movers
            if number not in self.hosted
        }
        if task.match.on_error == "forfeit" or task.failures:
            self.local[self.substitute] = load_player(built_in("random"))
        advance.compile_unless_busy()  # So the workers share a first compilation.
        for player in reversed(self.local.values()):  # The later tend to take longer.
            player.compile_unless_busy()
        for player in self.local.values():  # Hosts that are forked afterwards share the code.
            player.wiring(notation)
        self.kinds = {number: player.kind for number, player in self.local.items()}
        self.one_game_only = {n for n, player in self.local.items() if player.needs_one_game}
        self.overlapping: set[int] = set()
        self._sees_end = {n for n, player in self.local.items() if player.sees_end}
        for number in self.hosted:
            self._get_to_know(number)

    def _get_to_know(self, number: int) -> None:
        host = self.host(number)
        self.kinds[number] = host.loaded.entrant.kind
        if host.loaded.sees_end:
            self._sees_end.add(number)
        if self.kinds[number] == "python" or host.plays_singly:
            self.one_game_only.add(number)
        else:
            self.overlapping.add(number)

    def entrant_of(self, player: int) -> int:
        return player % len(self._entrants)

    def host(self, player: int) -> Host:
        further_seat, entrant = divmod(player, len(self._entrants))
        host = self._used[player] = self._hosts.of(self._entrants[entrant], further_seat)
        return host

    @cached_property
    def sees_end(self) -> tuple[bool, ...]:
        """By player, whether it is told how each game ended."""
        players = range(self.substitute)
        return (*(self.entrant_of(player) in self._sees_end for player in players), False)

    def at_seats(self, seating: Array) -> Array:
        """Return the player at each seat of each game, given the entrant there."""
        if self._seats_each == 1:
            return seating
        is_same = seating[:, :, None] == seating[:, None, :]
        earlier_seats = np.tril(is_same, -1).sum(axis=2) * np.isin(seating, self.hosted)
        return seating + len(self._entrants) * earlier_seats

    def seating(self, player: int) -> Seating:
        """Return a host's part at a table. A lone one moves for the built-ins too."""
        built_ins = {}
        if len(self.hosted) == 1:
            built_ins = {
                number: local.entrant
                for number, local in self.local.items()
                if local.entrant.origin == "built-in"
            }
        salt = self._salts[self.entrant_of(player)]
        is_one_of_many = len(self.hosted) > _MANY_HOSTS
        raw_values = self._task.match.raw_move_values
        return Seating(player, salt, built_ins, self._task.profiled, is_one_of_many, raw_values)

    @cached_property
    def _salts(self) -> dict[int, tuple[int, ...]]:
        """The numbers that give each entrant's global generators a seed of their own.

        The games of stored runs depend on this. Those of 0.1 had one salt for all.
        """
        files: dict[object, int] = {}
        earlier = Counter[int]()
        salts: dict[int, tuple[int, ...]] = {}
        for number, entrant in enumerate(self._entrants):
            if is_hosted(entrant):
                sources = tuple(entrant.sources.values()) if entrant.origin == "file" else ()
                file = files.setdefault((entrant.target, sources), len(files))
                salt = file, earlier[file]
                earlier[file] += 1
                salts[number] = () if salt == (0, 0) or self._task.match.shared_random else salt
        return salts

    def play_singly(self, entrant: int, for_good: bool) -> None:
        """Give an entrant one game at a time, in this task or in the rest of the run."""
        self.overlapping.discard(entrant)
        self.one_game_only.add(entrant)
        if for_good:
            self.host(entrant).plays_singly = True

    def seconds_per_move(self, entrant: int) -> float | None:
        """Return the mean time of the moves that Python has asked of a compiled entrant."""
        if entrant in self.local:
            return self.local[entrant].seconds_per_move()
        with suppress(HostLost):
            return self.host(entrant).call(Hosted.seconds_per_move)
        return None

    def reports(self) -> Iterator[tuple[int, Report]]:
        """Yield what each host can say of its games so far, with its entrant's number."""
        for player, host in self._used.items():
            with suppress(HostLost):  # It was killed while it waited, which spoils no game.
                if host.is_running:
                    yield self.entrant_of(player), host.call(Hosted.report)

    def close(self) -> None:
        for player in self.local.values():
            player.close()
