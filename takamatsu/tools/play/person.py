"""A person at a table of strategies, for the terminal and the browser alike."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from pathlib import Path

from takamatsu.errors import InputError, RunError
from takamatsu.files import write_whole
from takamatsu.game.game import Game, owner_of, rewound
from takamatsu.game.move import Move
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.failures import own_traceback
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.remote import load_players
from takamatsu.strategies.player import Player

YOU = "you"
LEVELS = {
    "greedy": "beginner",
    "heuristic": "casual",
    "lookahead": "club player",
    "neural": "strong",
    "expert": "expert",
}
_HINTS = 3


@cache
def adviser() -> Player:
    return load_player(built_in("expert").with_arguments({"simulations": 1000}))


class GameWithPerson:
    """A game whose record is in the file `out` after every move. Opponents fill the other seats."""

    def __init__(self, game: Game, opponents: Sequence[Entrant], seat: int, out: Path) -> None:
        self.game, self.seat, self.out = game, seat, out
        self.players = players = game.view().players
        if len(opponents) >= players:
            raise InputError(
                f"{players} players leave {players - 1} seats for opponents. Name fewer."
            )
        if not 0 <= seat < players:
            raise InputError(f"--seat is {seat + 1}. With {players} players, give 1 to {players}.")
        others = dict(zip((s for s in range(players) if s != seat), cycle(opponents)))
        self.names = [others[s].label if s in others else YOU for s in range(players)]
        self.colours = game.view().colours[seat::players]
        loaded, self._hosts = load_players(list(others.values()))
        self._opponents = dict(zip(others, loaded))
        self._seated: dict[int, Seat] = {}

    @property
    def waits_for_opponent(self) -> bool:
        return not self.game.is_over and self.game.seat != self.seat

    def play(self, move: Move) -> None:
        """Make the person's move."""
        if self.waits_for_opponent:
            raise InputError(f"It is not your turn: {self.names[self.game.seat]} is to move.")
        self._advance(move)

    def opponent_moves(self) -> Move:
        """Let the opponent whose turn it is make one move, and return it."""
        seat, view = self.game.seat, self.game.view()
        try:
            if seat not in self._seated:
                self._opponents[seat].begin_game(owner_of(view))
                self._seated[seat] = owner_of(view)
            move = self._opponents[seat].choose(view)
            self.game.copy().play(move)
        except (Exception, SystemExit) as error:
            raise self._failure(seat, error) from None
        self._advance(move)
        return self.game.view().history[-1]

    def _failure(self, seat: int, error: BaseException) -> RunError:
        return RunError(f"{self.names[seat]} failed:\n{own_traceback(error)}")

    def _advance(self, move: Move) -> None:
        game = self.game.copy()
        game.play(move)
        self.save(game)
        while game.is_over and self._seated:
            number, seat = self._seated.popitem()
            try:
                self._opponents[number].end_game(seat, GameResult(number, game.scores, game.wins))
            except (Exception, SystemExit) as error:
                raise self._failure(number, error) from None

    def save(self, game: Game) -> None:
        """Write this game's record, and only then make it the game on the table."""
        write_whole(self.out, json.dumps(game.record() | {"names": self.names}) + "\n")
        self.game = game

    def own_moves(self) -> list[int]:
        """Return the numbers of the moves that the person has made."""
        game, numbers = rewound(self.game, 0), []
        for number, move in enumerate(self.game.view().history):
            numbers += [number] * (game.seat == self.seat)
            game.play(move)
        return numbers

    def go_back(self, move: int | None = None) -> None:
        """Return to just before one of the person's moves, by default the last."""
        own = self.own_moves()
        if not own or move not in (*own, None):
            raise InputError("There is no such move of yours to take back.")
        self.save(rewound(self.game, own[-1] if move is None else move))
        self._seated.clear()  # What they remember may no longer have happened.

    def choices(self) -> list[Move]:
        rooms = self.game.view().rules.rooms
        return sorted(self.game.moves, key=lambda move: (rooms.index(move.origin), move.size))

    def hints(self) -> dict[Move, float]:
        """Return the best few moves, each with the person's chance to win after it."""
        if self.game.is_over or self.waits_for_opponent:
            raise InputError("It is not your turn, so there is no hint.")
        chances = adviser().move_values(self.game.view())
        return dict(sorted(chances.items(), key=lambda pair: -pair[1])[:_HINTS])

    def close(self) -> None:
        for opponent in self._opponents.values():
            opponent.close()
        self._hosts.close()
