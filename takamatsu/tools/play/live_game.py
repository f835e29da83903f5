"""The game behind the web page of `play`, and the state that the page is sent.

Until the game is over, the page is sent only what the person may know. Nothing slow is done under
the lock: opponents, hints and reviews run in background jobs, on a position that no one changes. So
a request is answered at once, whatever they do.
"""

import uuid
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from threading import Lock, RLock, Thread
from typing import Any

from takamatsu.errors import InputError, RunError, one_line, printable
from takamatsu.game.game import Game, View, notation_of, position_of, rewound
from takamatsu.game.move import Move, as_step
from takamatsu.game.retelling import (
    PlayedMove,
    Record,
    as_seen_by,
    foreseen_changes,
    hands_after,
    played_moves,
    table_of,
)
from takamatsu.pages.palace import board_data, with_route
from takamatsu.pages.progress import Progress, watching
from takamatsu.pages.rulebook import rulebook
from takamatsu.store.journal import fingerprint
from takamatsu.tools.play.person import (
    JUDGES_SEED,
    GameWithPerson,
    Opponent,
    final_scores,
    who_won,
    why_it_ended,
)
from takamatsu.tools.play.series import GameSeries
from takamatsu.tools.review.page import win_chance
from takamatsu.tools.review.replay import page_data
from takamatsu.tools.review.review import review_game
from takamatsu.tools.review.wording import fault_in_words, scoring_text, start_text
from takamatsu.work.options import Options

_ROUNDS_IN_THE_LOG = 2
_one_review_at_a_time = Lock()  # since each takes all the workers

Coaching = Callable[[GameWithPerson, Game], Any]


def table_state(table: GameWithPerson) -> dict[str, Any]:
    """Return the page's data for the current game: its position, board, rules and result."""
    game = table.game
    record = game.record()
    state: dict[str, Any] = position(table, game) | {
        "id": fingerprint(str(table.out), record["colours"], record["moves"]),  # of the position
        "board": board_data(table.rules, record["colours"], table.names),
        "seat": table.seat,
        "rules": [one_line(text) for text in rulebook(table.rules, table.players)],
        "can_undo": bool(table.own_moves()),
        "file": one_line(str(table.out)),
    }
    if game.is_over:
        hands = hands_after(record, played_moves(record))
        state["frame"] |= {"hands": list(hands.values()), "scores": game.scores}
        state["winner"] = who_won(game, table.names)
        state["ending"] = [why_it_ended(game), *final_scores(game, table.names)]
    return state


def game_at(table: GameWithPerson, at: int | None) -> Game:
    """Return the current game if `at` is None, or else the game just before move number `at`.

    That must be one of the person's own moves, in a finished game.
    """
    if at is None:
        return table.game
    if not table.game.is_over or at not in table.own_moves():
        raise InputError("Only your own moves of a finished game can be tried again.")
    return rewound(table.game, at)


def position(table: GameWithPerson, game: Game) -> dict[str, Any]:
    """Return the web page's data for `game` as the person sees it, with the latest moves."""
    view = game.view(table.seat)
    record = game.record()
    moves = played_moves(record)
    latest = moves[-_ROUNDS_IN_THE_LOG * len(view.colours) :]
    start = start_text(rewound(game, 0).view().markers) if len(latest) == len(moves) else ""
    return {
        "frame": _frame(table, game, record, moves),
        "round": view.round,
        "last_round": view.last_round,
        "moves": len(moves),
        "start": start,
        "latest": [_log_entry(table, game, record, moves[: move["number"] + 1]) for move in latest],
        "origins": list(dict.fromkeys(move.origin for move in view.moves)),
    }


def _frame(
    table: GameWithPerson, game: Game, record: Record, moves: Sequence[PlayedMove]
) -> dict[str, Any]:
    """Return the position of `game` for the web page to draw, with opponents' hands left out.

    The person's own hidden cards are worked out from `moves`, which are those played so far.
    """
    onlooker = game.view((game.seat + 1) % table.players)  # whose view need not list any moves
    hands = hands_after(record, moves)
    own = [hand if colour in table.colours else None for colour, hand in hands.items()]
    return table_of(onlooker) | {"hands": own}


def _log_entry(
    table: GameWithPerson, game: Game, record: Record, moves: Sequence[PlayedMove]
) -> dict[str, Any]:
    """Return the entry for the last of `moves` in the web page's list of recent moves.

    It has the move's route, its text, what it scored, and the position before it.
    """
    *earlier, move = moves
    return with_route(table.rules, move["step"]) | {
        "number": move["number"],
        "round": move["round"],
        "colour": move["colour"],
        "text": str(Move(**move["step"])),
        "scoring": scoring_text(as_seen_by(table.colours, move["changes"])),
        "before": _frame(table, rewound(game, move["number"]), record, earlier),
    }


def preview(view: View, origin: str, group: dict[str, int]) -> dict[str, Any]:
    """Return the legal moves of the samurai `group` from room `origin`, and what each would score.

    The result is a dict for the web page, with the list `moves`. If that is empty, `rule` says
    which rule forbids the move.
    """
    if not view.moves:
        raise InputError("It is not your turn.")
    wanted = Move(origin, origin, group)
    moves = [move for move in view.moves if move.origin == origin and move.group == wanted.group]
    moves.sort(key=lambda move: view.rules.rooms.index(move.destination))
    ways = [
        with_route(view.rules, as_step(move))
        | {"scoring": scoring_text(foreseen_changes(view, move))}
        for move in moves
    ]
    if ways:
        return {"moves": ways, "rule": None}
    notation = notation_of(view)
    rule = notation.broken_rule(position_of(view), notation.code(wanted))
    return {"moves": [], "rule": rule.partition(" (rule ")[0]}  # The page's rules have no numbers.


def hints(table: GameWithPerson, game: Game) -> list[dict[str, Any]]:
    """Return the best few moves as dicts for the web page, each with its `chance` to win."""
    return [as_step(move) | {"chance": chance} for move, chance in table.hints(game).items()]


def check(table: GameWithPerson, game: Game, move: Move) -> dict[str, Any]:
    """Judge a move that the person tries in a position of their finished game.

    Return a dict for the web page, with a `label` such as "mistake" (or None), a `verdict` and a
    `reason`. The texts do not give the best move away.
    """
    judged = table.judgement(game, move)
    if label := judged["label"]:
        verdict = f"Not yet: that loses {win_chance(judged['loss'])}."
        reason = fault_in_words(judged["facts"]) if judged["facts"] else ""
        return {"label": label, "verdict": verdict, "reason": one_line(reason)}
    is_best = judged["best"] == judged["played"]
    verdict = "Right: no better move was found." if is_best else "Good: that is close to the best."
    return {"label": None, "verdict": verdict, "reason": ""}


def review_data(table: GameWithPerson, game: Game) -> dict[str, Any]:
    """Review a finished game, and return what the page needs to step through it."""
    if not game.is_over:
        raise InputError("The review shows every card, so it waits until the game is over.")
    record = game.record()
    with _one_review_at_a_time, Options.checked().arena() as arena:
        review = review_game(arena, record, table.names, JUDGES_SEED, table.net)
    return page_data(record, table.names, review)


class MovedOn(Exception):
    """Raised when a request comes from a page that does not yet show the person's last change."""


class Job:
    """A call that runs in a background thread, so that no request has to wait for it.

    The thread is a daemon. An executor's would keep Python from ending while a plugin hangs.

    Attributes:
        has_raised: Whether it has failed, and `result` has passed that on.
    """

    def __init__(self, work: Callable[[], Any]) -> None:
        self.has_raised = False
        self._future: Future[Any] = Future()
        self._steps: list[Progress] = []
        Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with watching(self._steps):
                result = work()
        except BaseException as error:
            self._future.set_exception(error)
        else:
            self._future.set_result(result)

    def is_done_within(self, seconds: float) -> bool:
        return bool(wait([self._future], seconds).done)

    def result(self) -> Any:
        """Return what the call returned, or raise what it raised."""
        self.has_raised = self._future.exception() is not None
        return self._future.result()

    @property
    def progress(self) -> float | None:
        """Return the finished fraction of the job's current step, or None if none is running."""
        step = self._steps[-1] if self._steps else None
        return step.done / step.total if step and step.done < step.total else None


class LiveGame:
    """The state that every browser tab shows, with a version number that each change raises."""

    def __init__(self, series: GameSeries, port: int) -> None:
        self.series = series
        self._port = port
        self._lock = RLock()
        self._state: dict[str, Any] = {"version": 0, "server": uuid.uuid4().hex}
        self._last_change = 1  # the version that the person's last change led to
        self._thinker: Opponent | None = None  # whose move is waited for
        self._thinking: Job | None = None
        self._coaching: dict[Hashable, Job] = {}
        with self._lock:
            self._advance()

    @property
    def state(self) -> dict[str, Any]:
        return self._state | {"progress": self._thinking and self._thinking.progress}

    @property
    def table(self) -> GameWithPerson:
        if not self.series.table:
            raise InputError("No game has begun yet.")
        return self.series.table

    @contextmanager
    def change(self, version: int | None) -> Iterator[None]:
        """Hold the lock while a `with` block changes the game, and then let the opponents move.

        An opponent that was still thinking about the old position is stopped. `version` is that of
        the state which the page showed: raise `MovedOn` if the person has changed the game since.
        None accepts any.
        """
        with self._lock:
            if version is not None:
                self._check_version(version)
            yield
            self._end_thinker()
            self._advance()
            self._last_change = self._state["version"]

    def position(self, version: int, at: int | None) -> tuple[GameWithPerson, Game]:
        """Return the game in progress, and its position now or just before move number `at`.

        Raise `MovedOn` if the person has changed the game since `version`, that of the state which
        the page showed.
        """
        with self._lock:
            self._check_version(version)
            return self.table, game_at(self.table, at)

    def coach(self, version: int, at: int | None, question: Hashable, work: Coaching) -> Job:
        """Return the background `Job` that runs `work`, such as finding a hint, on a position.

        The position is the current one, or that before move `at`. Jobs are cached by position and
        `question`, so a new one starts only on the first request or after a failure.
        """
        with self._lock:
            table, game = self.position(version, at)
            key = (table.game, at, question)
            if key not in self._coaching or self._coaching[key].has_raised:
                self._coaching[key] = Job(partial(work, table, game))
            return self._coaching[key]

    def _check_version(self, version: int) -> None:
        # Opponents may have moved since, as Undo and New game mean the same whatever they did.
        if not self._last_change <= version <= self._state["version"]:
            raise MovedOn

    def _publish(self, failure: str = "") -> None:
        table = self.series.table
        reopen = table and self.series.command_to_reopen(table, port=self._port, no_browser=True)
        self._state = self._state | {
            "version": self._state["version"] + 1,
            "game": table and table_state(table),
            "reopen": reopen and printable(reopen),
            "has_finished_game": bool(self.series.finished),
            "failure": printable(failure),
        }

    def _advance(self) -> None:
        """Update the state that the page polls, and start the next opponent's move in a thread.

        If the game is over, tell the opponents the result instead.
        """
        self._publish()
        table = self.series.table
        if table and table.waits_for_opponent:
            self._thinker = table.opponent(table.game.seat)
            self._thinking = Job(partial(self._await_move, table, table.game, self._thinker))
        elif table and table.game.is_over:
            Job(partial(self._tell_result, table))

    def _await_move(self, table: GameWithPerson, game: Game, opponent: Opponent) -> None:
        try:
            move = opponent.choose(game)
            with self._lock:
                if not opponent.is_closed:
                    table.advance(move)
                    self._thinker = None
                    self._advance()
        except (InputError, RunError) as error:
            with self._lock:
                if not opponent.is_closed:
                    self._end_thinker()
                    self._publish(failure=str(error))

    def _tell_result(self, table: GameWithPerson) -> None:
        try:
            table.tell_result()
        except RunError as error:
            with self._lock:
                if table is self.series.table:
                    self._publish(failure=str(error))

    def _end_thinker(self) -> None:
        if self._thinker:
            self._thinker.close()
        self._thinker = None
        self._thinking = None

    def close(self) -> None:
        """Let no opponent move any more, so that the record stays as it is."""
        with self._lock:
            self._end_thinker()
