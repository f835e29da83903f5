"""One strategy at a person's table."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Thread

from takamatsu.errors import InputError, RunError
from takamatsu.game.game import Game, View, owner_of
from takamatsu.game.move import Move
from takamatsu.game.seat import GameResult, Seat
from takamatsu.learning.fitting import with_fitted_nets
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import own_traceback
from takamatsu.plugins.remote import load_apart
from takamatsu.strategies.player import Player


class Opponent:
    """The strategy of one seat, which is loaded when it is first needed.

    A call may never return. Another thread may then `close` the opponent, which ends it for good.
    """

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant
        self.is_closed = False
        self._player: Player | None = None
        self._seat: Seat | None = None  # once it has been told that a game begins
        self._in_a_call = Lock()

    def load(self, view: View) -> Player:
        """Run the strategy's code, for games with the rules and the players of this view."""
        if self._player is None:
            (entrant,) = with_fitted_nets([self.entrant], view.rules, view.players)
            self._player = load_apart(entrant)
            self._player.described()  # so that a failure to load is known at once
        return self._player

    def choose(self, game: Game) -> Move:
        """Return its move, which is legal. Whatever goes wrong is a `RunError`."""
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
        """Say how the game ended, if the strategy has moved in it."""
        with self._call():
            seat = self._seat
            self.forget_game()
            if self._player and seat:
                self._player.end_game(seat, GameResult(seat.number, game.scores, game.wins))

    def forget_game(self) -> None:
        """Have it begin anew at its next move, since what it remembers has been taken back."""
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
        """End its process, even in mid-move or while it loads."""
        self.is_closed = True
        self.forget_game()
        self._end_process()
        if self._in_a_call.locked():
            Thread(target=self._end_call, daemon=True).start()

    def _end_call(self) -> None:
        """Keep ending the process until the call is over, since it may only be starting now."""
        while not self._in_a_call.acquire(timeout=0.1):
            self._end_process()
        self._end_process()
        self._in_a_call.release()

    def _end_process(self) -> None:
        if self._player:
            self._player.close()
