"""A person at a table of strategies."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from takamatsu.errors import InputError, RunError
from takamatsu.game.game import Game
from takamatsu.game.move import Move
from takamatsu.rules import Rules
from takamatsu.strategies.entrants import built_in
from takamatsu.strategies.kinds import load_player
from takamatsu.strategies.loader import own_traceback
from takamatsu.strategies.lookup import resolve

_ADVISER = built_in("mcts").with_arguments({"simulations": 2000})


class GameWithPerson:
    def __init__(
        self, sources: Sequence[str], rules: Rules, players: int | None, seat: int, seed: int
    ) -> None:
        entrants = resolve(sources) if sources else [built_in("lookahead")]
        players = players or min(5, max(4, len(entrants) + 1))
        self.game, self.seat = Game(players, seed, rules), seat
        if len(entrants) >= players:
            raise InputError(
                f"{players} players leave {players - 1} seats for opponents. Name fewer."
            )
        if not 0 <= seat < players:
            raise InputError(f"--seat is {seat + 1}. With {players} players, give 1 to {players}.")
        others = dict(zip((s for s in range(players) if s != seat), cycle(entrants)))
        self.names = [others[s].label if s in others else "you" for s in range(players)]
        self.colours = self.game.view().colours[seat::players]
        self._opponents = {seat: load_player(entrant) for seat, entrant in others.items()}
        self._begun: set[int] = set()

    def opponents_move(self) -> Iterator[tuple[str, Move]]:
        """Play until it is the person's turn, giving who made each move."""
        while not self.game.is_over and (seat := self.game.seat) != self.seat:
            view = self.game.view()
            try:
                if seat not in self._begun:
                    self._begun.add(seat)
                    self._opponents[seat].begin_game(view._seat)
                self.game.play(self._opponents[seat].choose(view))
            except Exception as error:
                raise RunError(f"{self.names[seat]} failed:\n{own_traceback(error)}") from None
            yield f"{view.colour} ({self.names[seat]})", self.game.view().history[-1]

    def choices(self) -> list[Move]:
        rooms = self.game.view().rules.rooms
        return sorted(self.game.moves, key=lambda move: (rooms.index(move.origin), move.size))

    def hint(self) -> Move:
        return load_player(_ADVISER).choose(self.game.view())
