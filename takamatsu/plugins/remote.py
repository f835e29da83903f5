"""A player whose strategy thinks in a host, while the game is played in this process.

A message for each move would cost more than most moves do. So once a first game has shown that the
strategy neither draws from the global generators nor keeps state outside its instance, it is asked
about many games at once.
"""

import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from takamatsu.engine.layout import MAX_SEATS, Array
from takamatsu.game.batch import Batch, Slot, Wiring
from takamatsu.game.game import View, notation_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins import guest, hosted
from takamatsu.plugins.desk import desk, lay_out, take_replies
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.guest import Habits, Seeds
from takamatsu.plugins.hosts import Host, Hosts, is_hosted
from takamatsu.plugins.kinds import load_player
from takamatsu.seeds import derive
from takamatsu.strategies.generators import Generators
from takamatsu.strategies.player import Evidence, Player

_MANY_HOSTS = 12  # In a larger field, each host keeps fewer `Move` objects.


class RemoteGenerators(Generators):
    """The global generators of one host, which are set with its next call.

    Args:
        salt: Gives them other numbers than those of the other hosts.
        travels: Whether their state comes back with each answer, to go with the next call. That
            lets several hosts share them, or several sets of them share one process.
    """

    def __init__(self, salt: tuple[int, ...] = (), travels: bool = False) -> None:
        self.salt, self.travels = salt, travels
        self.state: int | bytes | None = None

    def seed(self, key: int, *occasion: object) -> None:
        self.state = derive(key, *occasion, *self.salt)


class RemotePlayer(Player):
    generators: RemoteGenerators

    def __init__(
        self, entrant: Entrant, hosts: Hosts, generators: RemoteGenerators, name: str, many: bool
    ) -> None:
        """`name` is shown before what it prints. `many` says that there are very many hosts."""
        self.entrant, self.generators = entrant, generators
        self._hosts, self._key, self._name, self._many = hosts, hosts.key(entrant), name, many
        self._host: Host | None = None  # once the entrant is loaded there
        self._new_seats: dict[int, Seat] = {}  # that have not moved yet
        self._batch: Batch | None = None
        self._fixtures = np.zeros(0)  # by slot and seat, the last in which it moved in that batch
        host = hosts.running(self._key)
        self._adopt(host.habits.get(entrant.label) if host else None)

    def _adopt(self, habits: Habits | None) -> None:
        self._habits, self.needs_trial = habits, habits is None
        self.needs_one_game = habits is None or habits.needs_one_game
        self.likes_many_games, self.kind = not self.needs_one_game, habits.kind if habits else ""

    def _connect(self) -> Habits:
        """Have the entrant loaded in a running host, and return what is known of it."""
        host = self._hosts.of(self.entrant, self._key)
        if host is not self._host:
            host.output.name = self._name
            self._loaded = host.load(self.entrant, guest.prepare, self._notation, self._many)
            self._host = host
        return self._loaded

    def _ask(self, method: str, *arguments: Any) -> Any:
        state, travels = self.generators.state, self.generators.travels
        result, self.generators.state = self._call(
            guest.ask, self.entrant.label, method, state, travels, *arguments
        )
        return result

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        assert self._host
        return self._host.call(function, *arguments)

    def wiring(self, notation: Notation) -> Wiring:
        self._notation = notation
        return Wiring(sees_end=self._habits is None or self._habits.sees_end)

    def begin_game(self, seat: Seat) -> None:
        self._notation, self._new_seats[seat.number], self._batch = seat.notation, seat, None
        self._connect()

    def choose(self, view: View) -> Move:
        code = self._ask("choose", view, self._new_seats.pop(view.seat, None) is not None)
        return notation_of(view).legal_move(position_of(view), code)

    def reply(self, slot: Slot, seat: Seat, move: int) -> None:
        is_new = self._new_seats.pop(seat.number, None)
        self._answer(slot.batch, slot.places, {(0, seat.number): seat.seed} if is_new else {})

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        if batch is not self._batch:
            self._connect()
            self._batch, self._fixtures = batch, np.full((len(batch.slots), MAX_SEATS), -1)
        try:
            seeds = self._seeds(batch, slots) if self._loaded.kind == "python" else {}
            return self._answer(batch, slots, seeds, overlap=True)
        except BaseException:  # From now on, its failures will not hold up the others' games.
            if self._host and self._habits:
                self._host.habits[self.entrant.label] = self._habits._replace(needs_one_game=True)
            raise

    def _seeds(self, batch: Batch, slots: Array) -> Seeds:
        """Return the seeds of the seats that are asked for the first time in their games."""
        seats = batch.slots["game"]["position"]["seat"][slots]
        fixtures = batch.slots["fixture"][slots]
        is_new = self._fixtures[slots, seats] != fixtures
        self._fixtures[slots, seats] = fixtures
        columns = slots[is_new], seats[is_new], batch.fixtures["number"][fixtures[is_new]]
        return {
            (slot, seat): (derive(batch.seat_key, game, seat),)
            for slot, seat, game in zip(*(column.tolist() for column in columns))
        }

    def _answer(self, batch: Batch, slots: Array, seeds: Seeds, overlap: bool = False) -> int:
        """Have the host move in these games or the first few, and return in how many it did."""
        is_plain, shared = self._loaded.kind == "python", desk()
        count = lay_out.call(batch.slots, slots, batch.log if is_plain else batch.log[:0], *shared)
        if is_plain:
            self._ask("answer_in_turn", slots[:count].tolist(), seeds, overlap)
        else:
            count = self._ask("answer_at_once", count, overlap)
        take_replies.call(batch.slots, slots[:count], shared.slots)
        return int(count)

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if self._loaded.sees_end:
            self._ask("end_game", seat, result)

    def observe(self) -> list[str]:
        if self._host and self._host.is_running:
            habits, before = self._ask("observe"), self._host.habits.get(self.entrant.label)
            if before and before.needs_one_game:
                habits = habits._replace(needs_one_game=True)
            self._host.habits[self.entrant.label] = habits
            self._adopt(habits)
        return self._habits.shared_state if self._habits else []

    def seconds_per_move(self) -> float | None:
        return self._habits.seconds_per_move if self._habits else None

    def evidence(self) -> Evidence:
        return Evidence(self._host.output.last_lines() if self._host else "")

    def described(self) -> Entrant:
        return self._hosts.of(self.entrant, self._key).load(self.entrant, hosted.describe)


class _LocalGuest(RemotePlayer):
    """For `--debug`: it thinks in this process, but draws the numbers that it would in a host."""

    def _connect(self) -> Habits:
        if "_loaded" not in vars(self):
            self._loaded = guest.prepare(self.entrant, self._notation, False)
        return self._loaded

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


def remote_players(
    entrants: Sequence[Entrant], hosts: Hosts, shared_random: bool = False, here: bool = False
) -> dict[str, Player]:
    """Return a player for each of these entrants that needs a host, by label.

    Args:
        shared_random: Whether all draw from one set of global generators, as in runs of 0.1.
        here: Whether they think in this process all the same.
    """
    groups: dict[Hashable, list[Entrant]] = {}
    for entrant in filter(is_hosted, entrants):
        groups.setdefault(hosts.key(entrant), []).append(entrant)
    players, common = dict[str, Player](), RemoteGenerators(travels=True)
    kind, many = _LocalGuest if here else RemotePlayer, len(groups) > _MANY_HOSTS
    for number, group in enumerate(groups.values()):
        own = RemoteGenerators((number, 0) if number else (), travels=here)
        for entrant in group:
            players[entrant.label] = kind(
                entrant, hosts, common if shared_random else own, joint_name(group), many
            )
    return players


def joint_name(entrants: Sequence[Entrant]) -> str:
    """Return the name under which the entrants of one host print."""
    return ", ".join(dict.fromkeys(entrant.label for entrant in entrants))


class _PlayerApart(RemotePlayer):
    """A player whose host serves no one else."""

    def close(self) -> None:
        self._hosts.close()


def load_apart(entrant: Entrant) -> Player:
    """Return a player that runs no user's Python in this process. `close` ends it even in mid-move.

    A plugin is loaded by its first call, such as `described`, so another thread can end that too.
    """
    if not is_hosted(entrant):
        return load_player(entrant)
    hosts = Hosts([*sys.path, ""])
    return _PlayerApart(entrant, hosts, RemoteGenerators(), entrant.label, many=False)
