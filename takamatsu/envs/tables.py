"""The games behind every environment: a batch with learners in some seats, and its rewards."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from takamatsu.engine.layout import Array
from takamatsu.engine.moves import IllegalMove
from takamatsu.engine.winners import ranks_and_wins
from takamatsu.envs import kernels
from takamatsu.envs.layout import BOUND
from takamatsu.envs.steps import Steps
from takamatsu.errors import InputError, RunError, quoted
from takamatsu.game.batch import Batch, Slot, Wiring, new_fixtures
from takamatsu.game.game import Game, from_deal
from takamatsu.game.notation import notation_for
from takamatsu.game.setup import Deal
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.rules import RulesSource, load_rules
from takamatsu.seeds import derive

LEARNER = 0  # its number among the players of a batch
_MOST_DEALS = 1000  # in search of a game in which the learner gets a move


class Tables:
    """`count` games. The learner holds one seat of each or, with no opponents, every seat."""

    def __init__(
        self,
        count: int,
        opponents: Sequence[StrategySource],
        players: int,
        rules: RulesSource,
        set: Mapping[str, Any] | None,
        reward: str,
    ) -> None:
        if reward not in ("win", "points"):
            raise InputError(f'reward is {quoted(reward)}. Give "win" or "points".')
        self.notation = notation = notation_for(load_rules(rules, set), players)
        if len(opponents) >= players:
            raise InputError(f"{players} players leave {players - 1} seats for opponents.")
        self.count, self.by_points = count, reward == "points"
        self.opponents = [load_player(resolve_one(source)) for source in opponents]
        self._wiring = [Wiring(sees_end=True), *(p.wiring(notation) for p in self.opponents)]
        if count > 1 and any(player.needs_one_game for player in self.opponents):
            raise InputError(
                "A plain Strategy or a program plays one game at a time. Use single() against it."
            )
        self._needs_python = not all(wiring.pick for wiring in self._wiring[1:])
        self._log = np.zeros((count, notation.rules.scoring.max_rounds * notation.turns), np.int64)
        self._open(0)
        self.observation_space = Box(-BOUND, BOUND, (self.steps.width,), np.float32)

    def _open(self, seed: int) -> None:
        blank = np.zeros(self.count, np.int64)
        self._seed, self._dealt, self.seats = seed, 0, blank.copy()
        self._fixtures = new_fixtures(blank, blank, blank[:, None])
        games = self._fixtures, self._wiring, self.count, self._log
        self.batch = Batch(self.notation, seed, *games)
        self.steps = Steps(self.notation, self.batch.slots)
        self.positions = self.batch.slots["game"]["position"]
        self.scores = np.zeros((self.count, self.notation.players), np.int64)

    def reset(self, rng: np.random.Generator) -> None:
        """Begin every game anew. All chance from here on comes from `rng`."""
        self._open(int(rng.integers(2**63)))
        self._rng = rng
        self.deal(np.arange(self.count))

    def deal(self, places: Array) -> None:
        """Begin new games in these places, and play up to the learner's first move."""
        players, begun = self.notation.players, places
        for _ in range(_MOST_DEALS):
            numbers = self._dealt + np.arange(len(places))
            self._dealt += len(places)
            self._fixtures["number"][places] = self._fixtures["deal"][places] = numbers
            if self.opponents:
                self.seats[places] = self._rng.integers(players, size=len(places))
                after = (np.arange(players) - self.seats[places, None]) % players
                seating = np.where(after, 1 + (after - 1) % len(self.opponents), LEARNER)
                self._fixtures["entrants"][places, :players] = seating
            for place in places.tolist():
                self.batch.reset(place)
            self._slot, self._seated = Slot(self.batch, 0), [False] * players
            self._seats = self._slot.seats()
            self._play_on()
            if not len(places := places[self.positions["over"][places]]):
                self.scores[begun] = self._read_scores()[begun]
                return
        raise InputError("Under these rules the game ends before the learner has a move.")

    def step(self, actions: Any) -> Array:
        """Take one action in each game, and return the rewards by game and seat."""
        self.steps.take(actions)
        self._play_on()
        before, self.scores = self.scores, self._read_scores()
        if self.by_points:
            return (self.scores - before).astype(float)
        rewards, over = np.zeros(self.scores.shape), self.positions["over"]
        if over.any():
            markers = self._fixtures["markers"][over, : self.notation.players]
            ties = self.notation.rules.scoring.ties
            rewards[over] = ranks_and_wins(self.scores[over].T, markers.T, ties)[1].T
        return rewards

    def _read_scores(self) -> Array:
        kernels.read_scores.call(self.batch.slots, scores := np.empty_like(self.scores))
        return scores

    def _play_on(self) -> None:
        try:
            self.batch.advance()
            while self._needs_python and self._ask_opponents():
                self.batch.advance()
        except IllegalMove as error:
            raise RunError(f"An opponent made an illegal move. {error}") from None
        if self.count == 1 and self.positions["over"][0]:
            for seat, number in zip(self._seats, self._fixtures["entrants"][0]):
                if self._seated[seat.number] and self._wiring[number].sees_end:
                    self.opponents[number - 1].end_game(seat, self._slot.result(seat, [False]))

    def _ask_opponents(self) -> bool:
        """Get moves from the opponents that play in Python. Return whether any was due."""
        waiting = self.batch.waiting()
        numbers = self.batch.players_to_move(waiting)
        due = np.unique(numbers[numbers != LEARNER]).tolist()
        for number in due:
            player, position = self.opponents[number - 1], self.positions[0]
            if player.likes_many_games:
                player.reply_to_many(self.batch, waiting[numbers == number])
                continue
            seat = self._seats[position["seat"]]
            if not self._seated[seat.number]:
                self._seated[seat.number] = True
                player.begin_game(seat)
            player.reply(self._slot, seat, int(position["move_count"]))
        return bool(due)

    def endings(self) -> tuple[Array, Array]:
        """Return, by game, whether it has ended by the rules, and whether it was capped."""
        over, by_rules = self.positions["over"], self.positions["last_round"]
        return over & by_rules, over & ~by_rules

    def game(self, place: int) -> Game:
        deal = Deal(self.notation, derive(self._seed, "deals"), int(self._fixtures["deal"][place]))
        return from_deal(deal, self._log[place, : self.positions["move_count"][place]].tolist())

    def render(self, mode: str | None, place: int, seat: int) -> str | None:
        if mode is None:
            return None
        text = str(self.game(place).view(seat))
        if mode == "human":
            print(text)
        return text if mode == "ansi" else None

    def close(self) -> None:
        for player in self.opponents:
            player.close()


RENDER_MODES = ["ansi", "human"]


def checked_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise InputError(f'render_mode is {quoted(mode)}. Give "ansi", "human" or None.')
    return mode
