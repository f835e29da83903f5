"""A player whose strategy thinks in a host, while the game is played in this process.

A message for each move would cost more than most moves do. So once a first game has shown that the
strategy neither draws from the global generators nor keeps state outside its instance, it is sent
the positions of many games at once.
"""

import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from takamatsu.engine.layout import STREAM, Array
from takamatsu.game.batch import Batch, Slot, Wiring
from takamatsu.game.game import View, notation_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins import guest, hosted
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.guest import Habits, Turn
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
        self._games: dict[tuple[int, int], int] = {}  # of that batch, by slot and seat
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
        stream = slot.streams[seat.number][: STREAM.itemsize]
        if self._loaded.kind == "python":
            seed = seat.seed if self._new_seats.pop(seat.number, None) else None
            turn = 0, seed, bytes(stream), bytes(slot.position), slot.history(move)
            ((code, stream[:]),) = self._ask("answer_turns", [turn], False)
        else:
            position, state = np.frombuffer(slot.position, np.uint8), np.frombuffer(stream, "u8")
            (code,), state[:] = self._ask("answer_positions", position[None], state, False)
        slot.answer(code)

    def reply_to_many(self, batch: Batch, slots: Array) -> int:
        if batch is not self._batch:
            self._connect()
            self._batch, self._games = batch, {}
        seats = batch.slots["game"]["position"]["seat"][slots]
        streams, positions = batch.slots["streams"]["state"], batch.positions()[slots]
        try:
            if self._loaded.kind == "python":
                turns = self._turns(batch, slots, seats, positions, streams[slots, seats])
                codes, after = zip(*self._ask("answer_turns", turns, True))
                states = np.frombuffer(b"".join(after), np.uint64)
            else:
                codes, states = self._ask(
                    "answer_positions", positions, streams[slots, seats], True
                )
        except BaseException:  # From now on, its failures will not hold up the others' games.
            if self._host and self._habits:
                self._host.habits[self.entrant.label] = self._habits._replace(needs_one_game=True)
            raise
        done = len(states)
        batch.slots["reply"][slots[:done]], streams[slots[:done], seats[:done]] = codes, states
        return done

    def _turns(
        self, batch: Batch, slots: Array, seats: Array, positions: Array, states: Array
    ) -> list[Turn]:
        rows = batch.slots["fixture"][slots]
        moves = batch.slots["game"]["position"]["move_count"][slots]
        columns = slots, seats, batch.fixtures["number"][rows], rows * batch.log.shape[1], moves
        records = states.view(f"V{STREAM.itemsize}"), positions.view(f"V{positions.shape[1]}")[:, 0]
        log, turns = batch.log.ravel().data, list[Turn]()
        for slot, seat, game, first, count, state, position in zip(
            *(column.tolist() for column in (*columns, *records))
        ):
            seed = None
            if self._games.get((slot, seat)) != game:
                self._games[slot, seat], seed = game, (derive(batch.seat_key, game, seat),)
            turns.append((slot, seed, state, position, log[first : first + count].tobytes()))
        return turns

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


def load_players(entrants: Sequence[Entrant], apart: bool) -> tuple[list[Player], Hosts]:
    """Load the opponents at one table, outside a worker. Close the hosts when the game is over.

    Each file of plugins gets a host, if there are several or if `apart` asks for it.
    """
    hosts = Hosts([*sys.path, ""])
    apart |= len({hosts.key(entrant) for entrant in filter(is_hosted, entrants)}) > 1
    remote = remote_players(entrants, hosts) if apart else {}
    try:
        for player in remote.values():
            player.described()  # so that a failure to load is known at once
        return [remote.get(entrant.label) or load_player(entrant) for entrant in entrants], hosts
    except BaseException:
        hosts.close()
        raise
