"""This module plays a batch of games whose strategies run in several processes.

Built-in strategies and external programs are called by the worker process, and each plugin runs in
a child process. If there is only one plugin, its process moves for the built-ins too. The worker
passes the turn to whichever process is to move, and handles forfeits and the end of each game.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from takamatsu.arena.match import Failure, Failures, Match, failure_in
from takamatsu.arena.played import game_of
from takamatsu.arena.tasks import Task
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.heartbeat import MOVE, NUMBER, PULSE, SEAT
from takamatsu.engine.layout import POSITION, Array, offset
from takamatsu.engine.loop import NEVER, VACANT, advance
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError, one_line
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult
from takamatsu.plugins.entrants import built_in
from takamatsu.plugins.failures import (
    PlayerFailed,
    failure_from,
    raise_unless_strategys,
    without_paths,
)
from takamatsu.plugins.hosts import Host, HostLost, Hosts, needs_host
from takamatsu.plugins.inside_host import EntrantRunner, Report, Seating
from takamatsu.plugins.loader import load_player
from takamatsu.plugins.shared_batch import Arrays, DrewInBatch, GeneratorState, SharedBatch, Turns
from takamatsu.plugins.shared_memory import shared_memory
from takamatsu.seeds import derive
from takamatsu.strategies.player import Player

_MANY_HOSTS = 12  # In a larger field, each host keeps fewer `Move` objects.

_OVER = offset(POSITION, "over")


class Players:
    """Holds the players (loaded strategies) that one task's games need, each under a number.

    A player's number is that of its entrant. Under `--isolate`, an entrant has a player for each
    seat that it holds, and the further ones get higher numbers.

    Attributes:
        local: The players that the worker runs itself: built-ins, external programs, and the
            substitute for a forfeited seat.
        kinds: The kind, such as "python" or "compiled", of each entrant that has a move to make.
        overlapping: The plugin entrants that can be asked about many games at once.
        one_game_only: The entrants that must play one game at a time.
    """

    def __init__(self, task: Task, notation: Notation, movers: Collection[int], hosts: Hosts):
        self._task = task
        self._entrants = task.match.entrants
        self._hosts = hosts
        self._used: dict[int, Host] = {}
        self.hosted = [number for number in movers if needs_host(self._entrants[number])]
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
        """Return, for each player, whether it is told how each game ended."""
        players = range(self.substitute)
        return (*(self.entrant_of(player) in self._sees_end for player in players), False)

    def at_seats(self, seating: Array) -> Array:
        """Convert `seating`, an array [game, seat] of entrant numbers, to player numbers.

        The two are the same except under `--isolate`, where a plugin with several seats in a game
        has a separate player (a process) for each.
        """
        if self._seats_each == 1:
            return seating
        is_same = seating[:, :, None] == seating[:, None, :]
        earlier_seats = np.tril(is_same, -1).sum(axis=2) * np.isin(seating, self.hosted)
        return seating + len(self._entrants) * earlier_seats

    def seating(self, player: int) -> Seating:
        """Return the settings that the process of the plugin numbered `player` needs to play.

        If it is the only plugin, they tell it to make the built-in strategies' moves too.
        """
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
        """Return {plugin's number: tuple of integers to mix into its seed for `random` and NumPy}.

        This gives each plugin different random numbers. Saved runs replay only with the same
        tuples, so those from version 0.1 get () for every plugin.
        """
        files: dict[object, int] = {}
        earlier = Counter[int]()
        salts: dict[int, tuple[int, ...]] = {}
        for number, entrant in enumerate(self._entrants):
            if needs_host(entrant):
                sources = tuple(entrant.sources.values()) if entrant.origin == "file" else ()
                file = files.setdefault((entrant.target, sources), len(files))
                salt = file, earlier[file]
                earlier[file] += 1
                salts[number] = () if salt == (0, 0) or self._task.match.shared_random else salt
        return salts

    def play_singly(self, entrant: int, for_good: bool) -> None:
        """Stop asking the plugin numbered `entrant` for moves in many games at once.

        This holds for the current range of games, or with `for_good` while its process lives.
        """
        self.overlapping.discard(entrant)
        self.one_game_only.add(entrant)
        if for_good:
            self.host(entrant).plays_singly = True

    def seconds_per_move(self, entrant: int) -> float | None:
        """Return the mean seconds per move of the compiled strategy numbered `entrant`, or None.

        It is None if no move was timed, or the strategy's process has died.
        """
        if entrant in self.local:
            return self.local[entrant].seconds_per_move()
        with suppress(HostLost):
            return self.host(entrant).call(EntrantRunner.seconds_per_move)
        return None

    def reports(self) -> Iterator[tuple[int, Report]]:
        """Yield (entrant's number, `Report`) for each plugin process that is still running.

        A report names the global variables that the plugin changed, and holds any cProfile data.
        """
        for player, host in self._used.items():
            with suppress(HostLost):  # It was killed while it waited, which spoils no game.
                if host.is_running:
                    yield self.entrant_of(player), host.call(EntrantRunner.report)

    def close(self) -> None:
        for player in self.local.values():
            player.close()


class Stopped(Exception):
    """Raised to stop playing a batch of games, after a strategy's `failure`.

    A crash or a timeout always does so. Other failures do if the match allows no forfeits.
    """

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class FailedInBatch(Exception):
    """Raised when an entrant fails, or uses a global generator, while playing many games at once.

    It is not known in which of the games that happened.
    """

    def __init__(self, entrant: int, error: BaseException) -> None:
        self.entrant = entrant
        self.error = error


class Coordinator:
    """Plays one batch of games, by calling on whichever player's process is to move.

    The games are in `arrays`. Each new forfeit is added to `failures`.
    """

    def __init__(
        self,
        match: Match,
        players: Players,
        shared_batch: SharedBatch,
        arrays: Arrays,
        failures: Failures,
    ) -> None:
        self._match = match
        self._players = players
        self._shared_batch = shared_batch
        self._arrays = arrays
        self._failures = failures
        self.batch = shared_batch.batch(arrays, players.local, shared_batch.slots)
        arrays.queue[:] = self.batch.queue
        arrays.slots[:] = self.batch.slots
        arrays.seconds[:] = 0
        arrays.last_forfeit[:] = -1
        self.batch.use_state(arrays.queue, arrays.slots)
        self._turns = Turns(self.batch, arrays, players.local, salt=None)
        self._hosts: dict[int, Host] = {}  # that have sat down at this table, by player
        self._generators: dict[tuple[int, ...], GeneratorState] = {}  # on their way, by salt

    def _host(self, player: int) -> Host:
        host = self._hosts.get(player)
        if host is None or not host.is_running:
            host = self._hosts[player] = self._players.host(player)
            with shared_memory.loading():
                host.call(EntrantRunner.sit, self._shared_batch, self._players.seating(player))
        return host

    def play_many_at_once(self) -> None:
        """Play the batch's games side by side, asking each plugin for its moves in many at once.

        Raise `FailedInBatch` if a plugin fails. External programs cannot play this way.
        """
        batch = self.batch
        while batch.advance():
            waiting = np.bincount(batch.players_to_move(batch.waiting()))
            for player in np.flatnonzero(waiting).tolist():
                try:
                    goes_on = self._host(player).call(EntrantRunner.take_many_turns)
                except (PlayerFailed, IllegalMove, DrewInBatch) as error:
                    raise FailedInBatch(self._players.entrant_of(player), error) from None
                if not goes_on:
                    return
            batch.claim()

    def play_one_by_one(self) -> None:
        """Play the batch's games one after another, so that a failure's game and seat are known.

        A failing seat forfeits. Raise `Stopped` if that is not allowed, or on a crash or a timeout.
        """
        while True:
            try:
                self._pass_turns()
                return
            except (InputError, RunError):  # A host reports its entrant's own as `PlayerFailed`.
                raise
            except BaseException as error:
                raise_unless_strategys(error)
                with shared_memory.paused():
                    failure = self._explain(error)
            if self._match.on_error == "stop" or failure.cause in ("crash", "timeout"):
                raise Stopped(failure)
            self._failures[failure.game, failure.seat] = failure
            self._forfeit(failure.seat, failure.move)

    def _pass_turns(self) -> None:
        """Play the batch's games in order, calling the process of whichever player is to move.

        This also applies known forfeits and ends each game. It uses local variables for speed.
        """
        slot = self._turns.slot
        heartbeat = shared_memory.heartbeat
        position = slot.position
        at_seat = slot.players
        forfeit_at = slot.forfeit_at
        play_here = self._turns.play_one_game_at_a_time
        shares_generators = self._players.share_generators
        local = self._players.local
        # `play_here` also points the position at this process's copy of the rules.
        while play_here():
            seat = heartbeat[SEAT]
            if position[_OVER]:
                self._end_game()
            elif heartbeat[MOVE] >= forfeit_at[seat]:
                key = heartbeat[NUMBER], seat
                self._failures[key] = self._with_record(self._failures[key])
                self._forfeit(seat, heartbeat[MOVE])
            elif shares_generators:
                self._call(at_seat[seat], EntrantRunner.take_turns)
            else:  # One host follows another, until this process has something to do.
                while self._host(at_seat[seat]).take_turns():
                    seat = heartbeat[SEAT]
                    forfeits = heartbeat[MOVE] >= forfeit_at[seat]
                    if at_seat[seat] in local or position[_OVER] or forfeits:
                        break

    def _call(self, player: int, method: Callable[..., object], *arguments: Any) -> None:
        """Call an `EntrantRunner` method in the process that runs the plugin numbered `player`.

        If several processes must share the state of `random` and `np.random`, as under `--isolate`,
        that state is sent with the call, and the new state is kept for the next.
        """
        host = self._host(player)
        if self._players.share_generators:
            salt = self._players.seating(player).salt
            state = self._generators.get(salt)
            self._generators[salt] = host.call(
                EntrantRunner.with_generators, state, method, *arguments
            )
        else:
            host.call(method, *arguments)

    def _end_game(self) -> None:
        """Send the finished game's result to each player that wants it, and let the next begin.

        A seat that has forfeited is not told.
        """
        slot = self._turns.slot
        heartbeat = shared_memory.heartbeat
        game = heartbeat[NUMBER]
        move = heartbeat[MOVE]
        seats = range(self._shared_batch.notation.players)
        # A failure in `on_game_end` itself comes too late to change what the others are told.
        failures = [self._failures.get((game, seat)) for seat in seats]
        scores, wins = slot.standing(
            [bool(failure and failure.move < move) for failure in failures]
        )
        for seat in seats:
            player = slot.players[seat]
            if self._shared_batch.sees_end[player] and move < slot.forfeit_at[seat]:
                heartbeat[SEAT] = seat
                heartbeat[PULSE] += 1
                slot.forfeit_at[seat] = move  # It is not told again after another's failure.
                self._tell(player, GameResult(seat, scores.copy(), wins.copy()))
        slot.record["game_index"] = VACANT

    def _tell(self, player: int, result: GameResult) -> None:
        if player not in self._players.local:
            self._call(player, EntrantRunner.hear_result, result)
        elif seat := self._turns.seat_in_this_game(result.seat):
            self._players.local[player].end_game(seat, result)

    def _explain(self, error: BaseException) -> Failure:
        """Return a `Failure` that describes `error`, which the current move raised."""
        game, seat, move = (shared_memory.heartbeat[field] for field in (NUMBER, SEAT, MOVE))
        player = self._turns.slot.players[seat]
        number = self._players.entrant_of(player)
        entrant = self._match.entrants[number]
        if isinstance(error, IllegalMove):
            failed = PlayerFailed("illegal", one_line(without_paths(str(error), entrant)))
        else:
            failed = failure_from(error, entrant)
        printed = ""
        messages = b""
        if player in self._players.local:
            printed, messages = self._players.local[player].failure_output()
        elif player in self._hosts:
            printed = self._hosts[player].last_lines()
        why = failed.cause, failed.summary, failed.detail, without_paths(printed, entrant)
        failure = failure_in(self._match, Failure(game, seat, move, number, *why))
        return self._with_record(failure, messages)

    def _with_record(self, failure: Failure, messages: bytes = b"") -> Failure:
        """Return `failure` with its field `sent` set to the input that reproduces it.

        That is `messages` for an external program, and otherwise the JSON record of the game so
        far. `failure` is returned as it is if it has no summary, if no moves are logged, or if an
        input is already kept for the same entrant and cause.
        """
        batch = self.batch
        recorded = ((known.entrant, known.cause) for known in self._failures.values() if known.sent)
        if not (failure.summary and len(batch.log)) or (failure.entrant, failure.cause) in recorded:
            return failure
        if self._match.entrants[failure.entrant].origin == "program":
            return failure._replace(sent=messages or failure.sent)
        with shared_memory.paused():
            row = int(np.searchsorted(batch.scheduled["number"], failure.game))
            codes: Array = batch.log[row % len(batch.log), : failure.move]
            deal = int(batch.scheduled["deal"][row])
            record = game_of(self._match, batch.start, deal, codes.tolist()).record()
        return failure._replace(sent=f"{json.dumps(record)}\n".encode())

    def _forfeit(self, seat: int, move: int) -> None:
        """Let the `random` strategy take over `seat`, whose own strategy failed at move `move`.

        The random generators are seeded anew. So the rest of the game does not depend on how far
        the failing call got, and a replay need not make that call.
        """
        record = self._turns.slot.record
        game = shared_memory.heartbeat[NUMBER]
        record["players"][seat] = self._players.substitute
        record["streams"][seat] = derive(self.batch.seat_key, game, "forfeit", seat)
        record["forfeit_at"][seat] = NEVER
        record["reply"] = NO_MOVE
        self._arrays.last_forfeit[:] = game, move
