"""This module runs one game between a person and strategies, saves it, and says how it ended.

The terminal and the page share all of this.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count, cycle
from pathlib import Path
from threading import Lock, Thread

from takamatsu.errors import InputError, RunError, one_line
from takamatsu.files import write_whole
from takamatsu.game.game import Game, View, owner_of, rewound
from takamatsu.game.move import Move
from takamatsu.game.retelling import hands_after, played_moves
from takamatsu.game.seat import GameResult, Seat
from takamatsu.learning.fitting import ready_net, with_fitted_nets
from takamatsu.net.files import shipped_path
from takamatsu.pages.words import counted, listed
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.failures import own_traceback
from takamatsu.plugins.hosts import load_apart
from takamatsu.strategies.player import Player
from takamatsu.tools.review.judge import Judge, judge_for
from takamatsu.tools.review.result import Judgement
from takamatsu.tools.review.wording import total_text

STAND_IN = "lookahead"
"""The built-in that takes a seat whose own strategy cannot play."""
STANDS_IN_FOR = f"{STAND_IN} for "
JUDGES_SEED = 1
YOU = "you"
_HINTS = 3


class Opponent:
    """The strategy in one of the other seats, which is loaded when it is first needed.

    A call may never return. Another thread may then `close` the opponent, which ends it for good.
    """

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant
        self.is_closed = False
        self._player: Player | None = None
        self._seat: Seat | None = None  # once it has been told that a game begins
        self._in_a_call = Lock()

    def load(self, view: View) -> Player:
        """Return the strategy's player, loaded on first use for the rules and players of `view`."""
        if self._player is None:
            (entrant,) = with_fitted_nets([self.entrant], view.rules, view.players)
            self._player = load_apart(entrant)
            self._player.described()  # so that a failure to load is known at once
        return self._player

    def choose(self, game: Game) -> Move:
        """Ask the strategy for its move, and return it if it is legal.

        Otherwise raise a RunError.
        """
        with self._call():
            if self.is_closed:
                raise InputError("It has been ended.")
            view = game.view()
            player = self.load(view)
            if self._seat is None:
                player.begin_game(owner_of(view))
                self._seat = owner_of(view)
            move = player.choose(view)
            game.copy().play(move)
        return move

    def tell_result(self, game: Game) -> None:
        """Tell the strategy how the game ended, if it has moved in that game."""
        with self._call():
            seat = self._seat
            self.forget_game()
            if self._player and seat:
                self._player.end_game(seat, GameResult(seat.number, game.scores, game.wins))

    def forget_game(self) -> None:
        """Make the strategy start as in a new game at its next move, as it must after an undo."""
        self._seat = None

    @contextmanager
    def _call(self) -> Iterator[None]:
        """Mark the block as a call of the strategy, and turn any failure into a `RunError`."""
        try:
            with self._in_a_call:
                yield
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, InputError) else own_traceback(error)
            raise RunError(f"{self.entrant.label} failed:\n{cause}") from None

    def close(self) -> None:
        """Stop this opponent for good, and end its process even in mid-move or while it loads."""
        self.is_closed = True
        self.forget_game()
        self._end_process()
        if self._in_a_call.locked():
            Thread(target=self._end_call, daemon=True).start()

    def _end_call(self) -> None:
        """Kill the strategy's process again and again, until the call that is under way returns.

        The process may only be starting now.
        """
        while not self._in_a_call.acquire(timeout=0.1):
            self._end_process()
        self._end_process()
        self._in_a_call.release()

    def _end_process(self) -> None:
        if self._player:
            self._player.close()


class RecordFile:
    """The file that holds a game's record.

    If another program has changed it, the next write goes to a new name, so that no move is lost.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = self._content()

    def write(self, text: str) -> None:
        if self._content() not in (self._known, None):
            self.path = unused_name(self.path)
        write_whole(self.path, text)
        self._known = self._content()

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None


def unused_name(path: Path) -> Path:
    """Return `path` if it is free, or else the first free one of NAME-2, NAME-3 and so on."""
    stems = (path.stem + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in map(path.with_stem, stems) if not name.exists())


class GameWithPerson:
    """A game in which a person plays one seat. Its record is saved after every move.

    `game` is replaced at each move and never changed, so another thread may work on it meanwhile.

    Args:
        net: The file of `--net`, for hints and the review.
    """

    def __init__(
        self,
        game: Game,
        opponents: Sequence[Entrant],
        seat: int,
        out: Path,
        net: bytes | None = None,
    ) -> None:
        view = game.view()
        self.game = game
        self.seat = seat
        self.rules = view.rules
        players = view.players
        self.players = players
        if len(opponents) >= players:
            raise InputError(
                f"{players} players leave {players - 1} seats for opponents. Name fewer."
            )
        if not 0 <= seat < players:
            raise InputError(f"--seat is {seat + 1}. With {players} players, give 1 to {players}.")
        other_seats = [other for other in range(players) if other != seat]
        self.others = dict(zip(other_seats, cycle(opponents)))
        self.colours = view.colours[seat::players]
        self._file = RecordFile(out)
        self._chosen_net = net
        self._opponents: dict[int, Opponent] = {}
        self._judge_lock = Lock()  # A judge can search for one thread at a time.

    @property
    def out(self) -> Path:
        return self._file.path

    @property
    def names(self) -> list[str]:
        return [self.others[s].label if s in self.others else YOU for s in range(self.players)]

    @cached_property
    def net(self) -> bytes:
        """Return the bytes of the neural net's file that is used for hints and for judging moves.

        It is chosen once, so that the hints and the review agree.
        """
        fitted = self._chosen_net or ready_net(self.rules, self.players)
        return fitted or shipped_path(self.players).read_bytes()

    @cached_property
    def _judge(self) -> Judge:
        return judge_for(self.game, self.net, JUDGES_SEED)

    @property
    def waits_for_opponent(self) -> bool:
        return not self.game.is_over and self.game.seat != self.seat

    def opponent(self, seat: int) -> Opponent:
        """Return the opponent of a seat. One that has been closed is started afresh."""
        if seat not in self._opponents or self._opponents[seat].is_closed:
            self._opponents[seat] = Opponent(self.others[seat])
        return self._opponents[seat]

    def play(self, move: Move) -> None:
        """Make the person's move."""
        if self.waits_for_opponent:
            raise InputError(f"It is not your turn: {self.names[self.game.seat]} is to move.")
        self.advance(move)

    def advance(self, move: Move) -> None:
        """Make a move for whoever is to move."""
        game = self.game.copy()
        game.play(move)
        self.save(game)

    def tell_result(self) -> None:
        """Tell the opponents how the game has ended."""
        for opponent in list(self._opponents.values()):
            opponent.tell_result(self.game)

    def replace_opponent(self, seat: int) -> None:
        """Replace the strategy at `seat` with the built-in `lookahead`, and save the record."""
        if seat not in self.others or self.game.is_over:
            raise InputError("No opponent is waited for at that seat.")
        self.opponent(seat).close()
        self.others[seat] = stand_in_for(self.names[seat])
        self.save(self.game)

    def save(self, game: Game) -> None:
        """Write the record of `game`, and only then make it the current position."""
        built_ins = [
            {"name": entrant.target, "arguments": dict(entrant.arguments)}
            if entrant and entrant.origin == "built-in"
            else None
            for entrant in map(self.others.get, range(self.players))
        ]
        table = {"names": self.names, "built_ins": built_ins}
        self._file.write(json.dumps(game.record() | table) + "\n")
        self.game = game

    def own_moves(self) -> list[int]:
        """Return the numbers of the moves that the person has made."""
        game = rewound(self.game, 0)
        numbers = []
        for number, move in enumerate(self.game.view().history):
            if game.seat == self.seat:
                numbers.append(number)
            game.play(move)
        return numbers

    def undo(self) -> None:
        """Return to just before the person's last move. A finished game cannot be undone."""
        own = self.own_moves()
        if self.game.is_over or not own:
            raise InputError("There is no move of yours to take back.")
        self.save(rewound(self.game, own[-1]))
        for opponent in self._opponents.values():
            opponent.forget_game()

    def hints(self, game: Game) -> dict[Move, float]:
        """Return the best few moves in `game`, each with the person's chance to win after it."""
        if game.is_over or game.seat != self.seat:
            raise InputError("It is not your turn, so there is no hint.")
        with self._judge_lock:
            return self._judge.hints(game.view(seed=JUDGES_SEED), _HINTS)

    def judgement(self, game: Game, move: Move) -> Judgement:
        """Analyse `move` as the review does: find the best move, and the win chance lost."""
        game.copy().play(move)  # which refuses an illegal one
        with self._judge_lock:
            return self._judge.judge(game.view(seed=JUDGES_SEED), move)

    def close(self) -> None:
        """End the opponents' processes, even in mid-move."""
        for opponent in self._opponents.values():
            opponent.close()


def stand_in_for(label: str) -> Entrant:
    """Return a `lookahead` bot that replaces the strategy `label`, named "lookahead for LABEL"."""
    return replace(built_in(STAND_IN), label=STANDS_IN_FOR + label.removeprefix(STANDS_IN_FOR))


def who_won(game: Game, names: Sequence[str]) -> str:
    """Return a text on who won with how many points, and whether the rule for ties decided it."""
    colours = game.view().colours
    winners = [
        f"{names[seat]} ({'+'.join(colours[seat :: len(names)])})"
        for seat, win in enumerate(game.wins)
        if win
    ]
    is_tie_broken = game.scores.count(max(game.scores)) > len(winners)
    return one_line(
        f"The win goes to {listed(winners)}, with {max(game.scores)} points"
        + (", by the rule for ties." if is_tie_broken else ".")
    )


def why_it_ended(game: Game) -> str:
    """Return a sentence on why the game ended: the target score or the round limit was reached."""
    view = game.view()
    scoring = view.rules.scoring
    if view.round >= scoring.last_round:
        why = f"round {scoring.last_round} was the last that the rules allow"
    else:
        counting = ", counting its hidden cards" if scoring.reveal == "at-target" else ""
        why = f"a marker reached {scoring.target}{counting}"
    return f"The game is over, since {why}."


def final_scores(game: Game, names: Sequence[str]) -> list[str]:
    """Return a line for each seat, with its score and what that is made of."""
    record = game.record()
    markers = game.view().markers
    hands = hands_after(record, played_moves(record))
    lines = []
    for seat, name in enumerate(names):
        colours = record["colours"][seat :: len(names)]
        parts = total_text([markers[c] for c in colours], [hands[c] for c in colours])
        score = f"{counted(game.scores[seat], 'point')} with {'+'.join(colours)}"
        lines.append(one_line(f"{name}: {score} ({parts}){', wins' if game.wins[seat] else ''}"))
    return lines
