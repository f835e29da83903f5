"""A player that thinks in a process of its own, and is asked for single moves."""

from takamatsu.game.game import View, notation_of, owner_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.entrants import Entrant, Surroundings
from takamatsu.plugins.hosted import Hosted
from takamatsu.plugins.hosts import HostProcess, end_hosts, is_hosted
from takamatsu.plugins.imports import clashes_here
from takamatsu.plugins.loader import load_player
from takamatsu.strategies.player import Evidence, Player


class RemotePlayer(Player):
    """A player in its own process, which starts with the first call and again if it has ended."""

    kind = "remote"
    needs_one_game = True
    sees_end = True

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant
        self._host: HostProcess | None = None
        self._seated: set[int] = set()

    def _running_host(self) -> HostProcess:
        if self._host and self._host.is_running:
            return self._host
        self._seated.clear()
        host = self._host = HostProcess(self.entrant, Surroundings.of_this_process(), forks=False)
        host.load()
        return host

    def described(self) -> Entrant:
        return self._running_host().loaded.entrant

    def begin_game(self, seat: Seat) -> None:
        self._running_host().call(Hosted.begin_game, seat)
        self._seated.add(seat.number)

    def _host_for(self, view: View) -> HostProcess:
        host = self._running_host()
        if view.seat not in self._seated:
            self.begin_game(owner_of(view))
        return host

    def choose(self, view: View) -> Move:
        code, rng = self._host_for(view).call(Hosted.choose, view)
        view.rng.setstate(rng.getstate())
        return notation_of(view).legal_move(position_of(view), code)

    def move_values(self, view: View) -> dict[Move, float]:
        values = self._host_for(view).call(Hosted.move_values, view)
        notation = notation_of(view)
        return {notation.legal_move(position_of(view), code): values[code] for code in values}

    def end_game(self, seat: Seat, result: GameResult) -> None:
        if self._host and self._host.is_running and seat.number in self._seated:
            self._seated.remove(seat.number)
            self._host.call(Hosted.end_game, seat, result)

    def evidence(self) -> Evidence:
        return Evidence(self._host.last_lines() if self._host else "")

    def close(self) -> None:
        """End the process: as Python does if it is idle, and at once if another thread waits."""
        if self._host and self._host.is_busy:
            self._host.kill()
        elif self._host:
            end_hosts([self._host])


def load_here_if_possible(entrant: Entrant) -> Player:
    """Load an entrant in this process, unless its neighbours' names are taken there."""
    if entrant.origin == "file" and clashes_here(entrant):
        player = RemotePlayer(entrant)
        player.described()  # so that a failure to load is known at once
        return player
    return load_player(entrant)


def load_apart(entrant: Entrant) -> Player:
    """Return a player that runs no user's Python in this process. `close` ends it even in mid-move.

    A plugin is loaded by its first call, such as `described`, so another thread can end that too.
    """
    return RemotePlayer(entrant) if is_hosted(entrant) else load_player(entrant)
