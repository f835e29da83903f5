"""A person at a table of strategies, for the terminal and the browser alike."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import cycle
from pathlib import Path

from takamatsu.arena.fitting import ready_net, with_fitted_nets
from takamatsu.errors import InputError, RunError
from takamatsu.files import write_whole
from takamatsu.game.game import Game, owner_of, rewound
from takamatsu.game.move import Move
from takamatsu.game.seat import GameResult, Seat
from takamatsu.net.files import shipped_path
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.failures import own_traceback
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.remote import load_players
from takamatsu.tools.review.judge import Judge, judge_for

STAND_IN = "lookahead"
"""The built-in that takes a seat whose own strategy cannot play."""
JUDGES_SEED = 1
YOU = "you"
LEVELS = {
    "greedy": "beginner",
    "heuristic": "casual",
    "lookahead": "club player",
    "neural": "strong",
    "expert": "expert",
}
_HINTS = 3


class GameWithPerson:
    """A game whose record is in the file `out` after every move. Opponents fill the other seats.

    Args:
        net: The file of `--net`, for hints and the review.
        apart: Whether even a lone plugin thinks in a process of its own, so that it can be stopped.
    """

    def __init__(
        self,
        game: Game,
        opponents: Sequence[Entrant],
        seat: int,
        out: Path,
        net: bytes | None = None,
        apart: bool = False,
    ) -> None:
        self.game, self.seat, self.out, self._chosen_net = game, seat, out, net
        self.players = players = game.view().players
        if len(opponents) >= players:
            raise InputError(
                f"{players} players leave {players - 1} seats for opponents. Name fewer."
            )
        if not 0 <= seat < players:
            raise InputError(f"--seat is {seat + 1}. With {players} players, give 1 to {players}.")
        self.others = dict(zip((s for s in range(players) if s != seat), cycle(opponents)))
        self.colours = game.view().colours[seat::players]
        entrants = with_fitted_nets(list(self.others.values()), game.view().rules, players)
        loaded, self._hosts = load_players(entrants, apart)
        self._opponents = dict(zip(self.others, loaded))
        self._seated: dict[int, Seat] = {}

    @property
    def names(self) -> list[str]:
        return [self.others[s].label if s in self.others else YOU for s in range(self.players)]

    @cached_property
    def net(self) -> bytes:
        """The best net at hand when it is first needed. It stays, so hints and review agree."""
        fitted = self._chosen_net or ready_net(self.game.view().rules, self.players)
        return fitted or shipped_path(self.players).read_bytes()

    @cached_property
    def judge(self) -> Judge:
        return judge_for(self.game, self.net, JUDGES_SEED)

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

    def replace_opponent(self) -> None:
        """Give the seat whose turn it is to a built-in."""
        if not self.waits_for_opponent:
            raise InputError("No opponent is to move.")
        seat = self.game.seat
        label = f"{STAND_IN} for {self.names[seat]}"
        self.others[seat] = replace(built_in(STAND_IN), label=label)
        self._opponents[seat] = load_player(self.others[seat])
        self._seated.clear()
        self.save(self.game)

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
        built_ins = [
            {"name": entrant.target, "arguments": dict(entrant.arguments)}
            if entrant and entrant.origin == "built-in"
            else None
            for entrant in map(self.others.get, range(self.players))
        ]
        table = {"names": self.names, "built_ins": built_ins}
        write_whole(self.out, json.dumps(game.record() | table) + "\n")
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
        return self.judge.hints(self.game.view(seed=JUDGES_SEED), _HINTS)

    def close(self) -> None:
        """End the opponents' processes, even in mid-move. They start again when they are needed."""
        self._seated.clear()
        for opponent in self._opponents.values():
            opponent.close()
        self._hosts.close()
