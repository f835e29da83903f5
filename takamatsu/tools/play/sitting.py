"""What `play` was asked for, and the games that a person plays under it, one after another."""

import logging
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from takamatsu.arena.options import Options, read_rules
from takamatsu.errors import InputError
from takamatsu.files import check_writable, new_path, read_json
from takamatsu.game.game import Game
from takamatsu.game.start import split_start, start_game
from takamatsu.plugins.entrants import BUILT_INS, Entrant, built_in
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import check_players
from takamatsu.seeds import derive
from takamatsu.tools.play.person import YOU, GameWithPerson

log = logging.getLogger("takamatsu")


class Sitting:
    """`table` is the current game. Each has a file of its own, so none replaces another."""

    def __init__(
        self,
        strategies: Sequence[str],
        players: int | None,
        seat: int | None,
        seed: int | None,
        rules: str | None,
        set: Mapping[str, Any],
        start: str | None,
        out: Path | None,
    ) -> None:
        self.seed = Options.checked(seed=seed, players=players).seed
        self.named = list(resolve(strategies)) if strategies else []
        self.table: GameWithPerson | None = None
        self._out, self._games = out or new_path("game-", ".json"), 0
        check_writable(self._out)
        if self._out.exists():
            raise InputError(f"{out}: already exists, and is never overwritten. Name another file.")
        self.seat = 0 if seat is None else seat - 1
        if start is None:
            self.rules = read_rules(rules, set)
            self.players = players or min(5, max(4, len(self.named) + 1))
            return
        game = start_game(start).copy(self.seed)
        self.rules, self.players = game.view().rules, game.view().players
        if rules or set or players not in (None, self.players):
            raise InputError("--start has its own rules and players. Leave those options out.")
        names = read_json(Path(split_start(start)[0])).get("names") or []
        if seat is None:
            self.seat = names.index(YOU) if YOU in names else game.seat
        self._sit_down(game, self.named or self._as_before(names), self.seat)

    def _as_before(self, names: Sequence[str]) -> list[Entrant]:
        """Return the opponents of a record. It is only data, so its plugins are never run."""
        others = [name for seat, name in enumerate(names) if seat != self.seat]
        for name in dict.fromkeys(name for name in others if name not in BUILT_INS):
            log.warning("lookahead plays for %s. To change that, name the opponents.", name)
        return [built_in(name if name in BUILT_INS else "lookahead") for name in others or [""]]

    def begin(self, players: int, opponents: Sequence[Entrant], seat: int) -> GameWithPerson:
        check_players(self.rules, players)
        seed = derive(self.seed, self._games) if self._games else self.seed
        return self._sit_down(Game(players, seed, self.rules), opponents, seat)

    def _sit_down(self, game: Game, opponents: Sequence[Entrant], seat: int) -> GameWithPerson:
        table = GameWithPerson(game, opponents, seat, self._new_file())
        table.save(game)
        self.close()
        self.table, self._games = table, self._games + 1
        return table

    def try_again(self, table: GameWithPerson, move: int) -> None:
        """Go back into a finished game, whose record stays as it is."""
        finished, table.out = table.out, self._new_file()
        try:
            table.go_back(move)
        except InputError:
            table.out = finished
            raise

    def _new_file(self) -> Path:
        stems = (self._out.stem + f"-{number}" * (number > 1) for number in count(1))
        return next(path for path in map(self._out.with_stem, stems) if not path.exists())

    def close(self) -> None:
        if self.table:
            self.table.close()
