"""The batch of games behind every environment: dealing them, taking actions, and the rewards.

The strategies that a learner plays against run in the learner's own process.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box

from takamatsu.engine.jit import generators
from takamatsu.engine.layout import Array
from takamatsu.engine.moves import IllegalMove
from takamatsu.engine.turns import ranks_and_wins
from takamatsu.envs.steps import BOUND, Steps, read_scores
from takamatsu.errors import InputError, RunError, quoted
from takamatsu.game.batch import Batch, Slot, Wiring, new_scheduled_games
from takamatsu.game.game import Game, from_deal
from takamatsu.game.notation import Notation, notation_for
from takamatsu.game.seat import GameResult
from takamatsu.game.setup import Deal
from takamatsu.learning.fitting import with_fitted_nets
from takamatsu.plugins.hosts import load_here_if_possible
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.rules import Rules
from takamatsu.seeds import derive

if TYPE_CHECKING:
    from takamatsu.envs.picture import Picture

LEARNER = 0
"""The learner's number among the players of a batch. The opponents are 1, 2 and so on."""

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}
_MOST_DEALS = 1000  # in search of a game in which the learner gets a move
_BATCH_SEED = 0  # Games differ by their numbers, which are random.


@contextmanager
def _global_generators_restored() -> Iterator[None]:
    """Restore the state of `random` and `np.random` after the block, so the agent's is kept."""
    state = generators.get_state()
    try:
        yield
    finally:
        generators.set_state(state)


def _seed_global_generators(batch: Batch, index: int) -> None:
    """Seed `random` and `np.random` from the game number and move count of slot `index`."""
    move = batch.slots["game"]["position"]["move_count"][index]
    generators.seed(derive(int(batch.scheduled["number"][index]), "globals", int(move)))


class Opponents:
    """The players that move for all seats but the learner's, in a batch of games."""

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
        """Return an array [game, seat] of player numbers, given the learner's seat in each game.

        The learner is 0. The opponents 1, 2, ... fill the seats after it, repeating if need be.
        """
        after = (np.arange(self._seats_per_game) - learner_seats[:, None]) % self._seats_per_game
        if not self._players:
            return np.full_like(after, LEARNER)
        return np.where(after == 0, LEARNER, 1 + (after - 1) % len(self._players))

    def begin_game(self, batch: Batch) -> None:
        """Create the `Seat` objects for a new game, if any opponent runs in Python.

        Only the first game in `batch` gets them, since opponents that use them play one at a time.
        """
        if not self._all_compiled:
            self._slot = Slot(batch, 0)
            self._slot.begin_game()
            game = int(batch.scheduled["number"][self._slot.record["game_index"]])
            self._seats = [self._slot.seat(seat, game) for seat in range(self._seats_per_game)]
        self.forget_game()

    def forget_game(self) -> None:
        """Forget the current game, so that `end_game` tells no opponent its result."""
        self._seated.clear()

    def play(self, batch: Batch) -> None:
        """Play on until every game is over or waits for the learner."""
        batch.advance()
        if due := self._due(batch):
            with _global_generators_restored():
                while due:
                    for number, indexes in due.items():
                        self._ask(batch, number, indexes)
                    batch.advance()
                    due = self._due(batch)

    def show(self, batch: Batch) -> None:
        """Ask each Python opponent whose turn it is for a move, without advancing the games.

        Unpickling does this as it replays a game, to rebuild what those opponents remember.
        """
        for number, indexes in self._due(batch).items():
            with _global_generators_restored():
                self._ask(batch, number, indexes)

    def _due(self, batch: Batch) -> dict[int, Array]:
        """Return {opponent's number: indexes of the games in `batch` that wait for its move}.

        Compiled opponents move inside the game loop, so only those that run in Python appear.
        """
        if self._all_compiled:
            return {}
        waiting = batch.waiting()
        numbers = batch.players_to_move(waiting)
        return {n: waiting[numbers == n] for n in sorted(set(numbers.tolist()) - {LEARNER})}

    def _ask(self, batch: Batch, number: int, indexes: Array) -> None:
        player = self._players[number - 1]
        _seed_global_generators(batch, indexes[0])
        if player.likes_many_games:
            player.reply_to_many(batch, indexes)
            return
        position = batch.slots["game"]["position"][0]
        seat = self._seats[position["seat"]]
        if seat.number not in self._seated:
            self._seated[seat.number] = number
            player.begin_game(seat)
        player.reply(self._slot, seat, int(position["move_count"]))

    def end_game(self) -> None:
        """Tell the opponents how the batch's first game ended. A second call does nothing.

        Only those that set `sees_end`, and have moved in that game, are told.
        """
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


def checked_mode(mode: str | None) -> str | None:
    if mode not in (None, *METADATA["render_modes"]):
        raise InputError(
            f'render_mode is {quoted(mode)}. Give "ansi", "human", "rgb_array" or None.'
        )
    return mode


class EnvGames:
    """The `count` games behind a reinforcement learning environment, played as one batch.

    The learning agent plays one seat in each, or all seats if there are no opponents. A game's
    number decides its deal, the learner's seat and the opponents' luck. So a game is the same in
    any slot of any batch, and a copy can be made by playing its moves again. Only a
    `RatingStrategy` or compiled opponent that uses a global random generator makes a game depend on
    its batch.
    """

    def __init__(
        self,
        count: int,
        opponents: Sequence[StrategySource],
        players: int,
        rules: Rules,
        reward: str,
    ) -> None:
        if reward not in ("win", "points"):
            raise InputError(f'reward is {quoted(reward)}. Give "win" or "points".')
        self._arguments = count, opponents, players, rules, reward
        self.count = count
        self._by_points = reward == "points"
        self.notation = notation = notation_for(rules, players)
        self._opponents = Opponents(opponents, notation, count)
        self.is_dealt = False
        self.seats = np.zeros(count, np.int64)  # the learner's
        self._scores = np.zeros((count, players), np.int64)
        self._log = np.zeros((count, notation.rules.scoring.last_round * notation.turns), np.int64)
        self._scheduled = new_scheduled_games(self.seats, self.seats, self.seats[:, None])
        self.batch = Batch(
            notation, _BATCH_SEED, self._scheduled, self._opponents.wiring, count, self._log
        )
        self.steps = Steps(notation, self.batch.slots)
        self.positions = self.batch.slots["game"]["position"]
        self.observation_space = Box(-BOUND, BOUND, (self.steps.width,), np.float32)

    def deal(self, indexes: Array, rngs: Sequence[np.random.Generator]) -> None:
        """Deal new games at `indexes`, and play them up to the learning agent's first move.

        `rngs` has a random generator for every game of the batch, which alone decides its new game.
        """
        unplayed = indexes
        for _ in range(_MOST_DEALS):
            # The engine multiplies a game's number by the seats, so it must leave room for that.
            numbers = [rngs[index].bit_generator.random_raw() >> 4 for index in unplayed.tolist()]
            self._begin(unplayed, np.array(numbers, np.int64))
            self._play_opponents()
            unplayed = unplayed[self.positions["over"][unplayed]]
            if not len(unplayed):
                self._scores[indexes] = self._read_scores()[indexes]
                return
        raise InputError("Under these rules the game ends before the learner has a move.")

    def _begin(self, indexes: Array, numbers: Array) -> None:
        players = self.notation.players
        self._scheduled["number"][indexes] = self._scheduled["deal"][indexes] = numbers
        self.seats[indexes] = numbers % players
        self._scheduled["entrants"][indexes, :players] = self._opponents.seating(
            self.seats[indexes]
        )
        for index in indexes.tolist():
            self.batch.reset(index)
        self.steps.drop_drafts(indexes)
        self._opponents.begin_game(self.batch)
        self.is_dealt = True

    def step(self, actions: Any, abandon: Sequence[int] | Array = ()) -> Array:
        """Take one action in each game, and return the rewards by game and seat.

        The games that `abandon` selects take no action, and must be dealt again.
        """
        actions = self.steps.checked(actions)
        if len(abandon):
            self.positions["over"][abandon] = True
            self._opponents.forget_game()
        self.steps.take(actions)
        self._play_opponents()
        before = self._scores
        self._scores = self._read_scores()
        if self._by_points:
            return (self._scores - before).astype(float)
        rewards = np.zeros(self._scores.shape)
        over = self.positions["over"]
        if over.any():
            markers = self._scheduled["markers"][over, : self.notation.players]
            ties = self.notation.rules.scoring.ties
            rewards[over] = ranks_and_wins(self._scores[over].T, markers.T, ties)[1].T
        return rewards

    def _read_scores(self) -> Array:
        scores = np.empty_like(self._scores)
        read_scores.call(self.batch.slots, scores)
        return scores

    def _play_opponents(self) -> None:
        try:
            self._opponents.play(self.batch)
        except IllegalMove as error:
            raise RunError(f"An opponent made an illegal move. {error}") from None
        if self.positions["over"][0]:
            self._opponents.end_game()

    def capped(self) -> Array:
        """Return, by game, whether the round limit has ended it."""
        return self.positions["over"] & ~self.positions["last_round"]

    def game(self, index: int) -> Game:
        """Return the game in slot `index` as a `Game`, as far as it has been played."""
        if not self.is_dealt:
            raise InputError("There is no game yet. Call reset first.")
        number = int(self._scheduled["deal"][index])
        moves = self._log[index, : self.positions["move_count"][index]].tolist()
        return from_deal(Deal(self.notation, derive(_BATCH_SEED, "deals"), number), moves)

    def render(self, mode: str | None, index: int, seat: int) -> Any:
        """Return a seat's view of one game as text or a picture, or print it for "human"."""
        if mode is None:
            return None
        view = self.game(index).view(seat)
        if mode == "human":
            print(view)
            return None
        return str(view) if mode == "ansi" else self._picture.frame(view)

    @cached_property
    def _picture(self) -> "Picture":
        from takamatsu.envs.picture import Picture  # which imports matplotlib

        return Picture(self.notation.rules)

    def close(self) -> None:
        self._opponents.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the games as their numbers and moves, which `__setstate__` replays.

        The batch holds pointers and the opponents hold state, so neither can be copied directly.
        """
        if not self.is_dealt:
            return EnvGames, self._arguments
        lengths = self.positions["move_count"].copy()
        games = self._scheduled["number"].copy(), self._log[:, : lengths.max()].copy(), lengths
        return EnvGames, self._arguments, (*games, self.steps.drafts, self.steps.masks)

    def __setstate__(self, state: tuple[Array, ...]) -> None:
        numbers, moves, lengths, drafts, masks = state
        self._begin(np.arange(self.count), numbers)
        self.batch.advance()
        while len(behind := np.flatnonzero(self.positions["move_count"] < lengths)):
            self._opponents.show(self.batch)
            self.batch.step(behind, moves[behind, self.positions["move_count"][behind]])
            self.batch.advance()
        self._scores = self._read_scores()
        self.steps.drafts[:] = drafts
        self.steps.masks[:] = masks
