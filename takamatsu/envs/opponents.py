"""The strategies that a learner plays against. They run in the learner's own process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from takamatsu.engine.jit import generators
from takamatsu.engine.layout import Array
from takamatsu.errors import InputError
from takamatsu.game.batch import Batch, Slot, Wiring
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult
from takamatsu.learning.fitting import with_fitted_nets
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.plugins.remote import load_here_if_possible
from takamatsu.seeds import derive

LEARNER = 0
"""The learner's number among the players of a batch. The opponents are 1, 2 and so on."""


@contextmanager
def _global_generators_restored() -> Iterator[None]:
    """Restore the state of `random` and `np.random` after the block, so the agent's is kept."""
    state = generators.get_state()
    try:
        yield
    finally:
        generators.set_state(state)


def _seed_global_generators(batch: Batch, place: int) -> None:
    """Seed `random` and `np.random` from the game number and move count of slot `place`."""
    move = batch.slots["game"]["position"]["move_count"][place]
    generators.seed(derive(int(batch.fixtures["number"][place]), "globals", int(move)))


class Opponents:
    """The players of the other seats, in a batch of `games` games."""

    def __init__(self, sources: Sequence[StrategySource], notation: Notation, games: int) -> None:
        self._seats_per_game = notation.players
        if len(sources) >= notation.players:
            raise InputError(
                f"{notation.players} players leave {notation.players - 1} seats for opponents."
            )
        entrants = with_fitted_nets([*map(resolve_one, sources)], notation.rules, notation.players)
        with _global_generators_restored():
            self._players = [*map(load_here_if_possible, entrants)]
        self.wiring = [Wiring(sees_end=True), *(p.wiring(notation) for p in self._players)]
        if games > 1 and any(player.needs_one_game for player in self._players):
            raise InputError(
                "A plain Strategy or a program plays one game at a time. Use single() against it."
            )
        self._all_compiled = all(wiring.pick for wiring in self.wiring[1:])
        self._seated: dict[int, int] = {}  # by seat, the players that were told of the game

    def seating(self, learner_seats: Array) -> Array:
        """Return the player at each seat of each game. Opponents follow the learner in turn."""
        after = (np.arange(self._seats_per_game) - learner_seats[:, None]) % self._seats_per_game
        if not self._players:
            return np.full_like(after, LEARNER)
        return np.where(after == 0, LEARNER, 1 + (after - 1) % len(self._players))

    def begin_game(self, batch: Batch) -> None:
        """Prepare for a new game in slot 0, which players of one game at a time use."""
        if not self._all_compiled:
            self._slot = Slot(batch, 0)
            self._slot.begin_game()
            game = int(batch.fixtures["number"][self._slot.record["fixture"]])
            self._seats = [self._slot.seat(seat, game) for seat in range(self._seats_per_game)]
        self.forget_game()

    def forget_game(self) -> None:
        """Abandon the game in slot 0, so that no opponent is told its result."""
        self._seated.clear()

    def play(self, batch: Batch) -> None:
        """Play on until every game is over or waits for the learner."""
        batch.advance()
        if due := self._due(batch):
            with _global_generators_restored():
                while due:
                    for number, places in due.items():
                        self._ask(batch, number, places)
                    batch.advance()
                    due = self._due(batch)

    def show(self, batch: Batch) -> None:
        """Ask the Python opponents that are to move for their moves, without playing them.

        Unpickling does this as it replays a game, to rebuild what those opponents remember.
        """
        for number, places in self._due(batch).items():
            with _global_generators_restored():
                self._ask(batch, number, places)

    def _due(self, batch: Batch) -> dict[int, Array]:
        """Return {player's number: slots in which it is to move} for the Python opponents."""
        if self._all_compiled:
            return {}
        waiting = batch.waiting()
        numbers = batch.players_to_move(waiting)
        return {n: waiting[numbers == n] for n in sorted(set(numbers.tolist()) - {LEARNER})}

    def _ask(self, batch: Batch, number: int, places: Array) -> None:
        player = self._players[number - 1]
        _seed_global_generators(batch, places[0])
        if player.likes_many_games:
            player.reply_to_many(batch, places)
            return
        position = batch.slots["game"]["position"][0]
        seat = self._seats[position["seat"]]
        if seat.number not in self._seated:
            self._seated[seat.number] = number
            player.begin_game(seat)
        player.reply(self._slot, seat, int(position["move_count"]))

    def end_game(self) -> None:
        """Tell the opponents in slot 0 how their game ended, unless they have been told already."""
        for seat_number in sorted(self._seated):
            number = self._seated.pop(seat_number)
            seat = self._seats[seat_number]
            if self.wiring[number].sees_end:
                result = GameResult(seat_number, *self._slot.standing([False]))
                with _global_generators_restored():
                    _seed_global_generators(self._slot.batch, 0)
                    self._players[number - 1].end_game(seat, result)

    def close(self) -> None:
        for player in self._players:
            player.close()
