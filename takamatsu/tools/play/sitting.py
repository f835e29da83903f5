"""What `play` was asked for, and the games that a person plays under it, one after another."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from takamatsu.arena.fitting import fit_in_background
from takamatsu.arena.options import Options, read_rules
from takamatsu.errors import InputError
from takamatsu.files import check_writable, new_path
from takamatsu.game.game import Game, rewound
from takamatsu.game.records import GameRecord, read_record
from takamatsu.game.start import split_start, start_game
from takamatsu.net.files import read_net_file
from takamatsu.plugins.attachments import with_net
from takamatsu.plugins.entrants import BUILT_INS, Entrant, built_in
from takamatsu.plugins.lookup import resolve
from takamatsu.processes import Child
from takamatsu.rules import check_players
from takamatsu.seeds import derive
from takamatsu.tools.play.person import STAND_IN, YOU, GameWithPerson

log = logging.getLogger("takamatsu")


class Sitting:
    """Each game has a file of its own, so none replaces another.

    Attributes:
        table: The current game.
        finished: The last finished one, if the person has gone on from it.
    """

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
        net: Path | None,
        web: bool,
    ) -> None:
        self.seed = Options.checked(seed=seed, players=players).seed
        self.named = list(resolve(strategies)) if strategies else []
        self.table: GameWithPerson | None = None
        self.finished: GameWithPerson | None = None
        self._out, self._games = out or new_path("game-", ".json"), 0
        self._net, self._web, self._fittings = net, web, dict[int, Child | None]()
        check_writable(self._out)
        if self._out.exists():
            raise InputError(f"{out}: already exists, and is never overwritten. Name another file.")
        self.seat = 0 if seat is None else seat - 1
        if start is None:
            self.rules = read_rules(rules, set)
            self.players = players or min(5, max(4, len(self.named) + 1, self.seat + 1))
            if not 0 <= self.seat < self.players:
                raise InputError(
                    f"--seat is {seat}. With {self.players} players, give 1 to {self.players}."
                )
            return
        # In the browser, a finished game opens for its review.
        game = (Game.from_record(*split_start(start)) if web else start_game(start)).copy(self.seed)
        self.rules, self.players = game.view().rules, game.view().players
        if rules or set or players not in (None, self.players):
            raise InputError("--start has its own rules and players. Leave those options out.")
        record = read_record(split_start(start)[0])[2]
        if seat is None:
            self.seat = record.names.index(YOU) if YOU in record.names else game.seat
        self._sit_down(game, self._opponents_of(record), self.seat)

    def _opponents_of(self, record: GameRecord) -> list[Entrant]:
        """Return who sat at a record's table, unless the command names others.

        A record is only data, so a plugin plays only if the command names it.
        """
        named = {entrant.label: entrant for entrant in self.named}
        if not named.keys() <= {*record.names}:
            return self.named
        opponents = []
        for seat in (seat for seat in range(self.players) if seat != self.seat):
            label = record.names[seat] if record.names else STAND_IN
            stored = record.built_ins[seat] if record.built_ins else None
            name, arguments = (stored.name, stored.arguments) if stored else (label, {})
            if label in named:
                opponents.append(named[label])
            elif name in BUILT_INS:
                entrant = replace(built_in(name), label=label, arguments=arguments)
                opponents.append(with_net(_checked(entrant), Path()))
            else:
                log.warning("%s plays for %s. To change that, name the opponents.", STAND_IN, label)
                opponents.append(built_in(STAND_IN))
        return opponents

    def begin(self, players: int, opponents: Sequence[Entrant], seat: int) -> GameWithPerson:
        check_players(self.rules, players)
        seed = derive(self.seed, self._games) if self._games else self.seed
        return self._sit_down(Game(players, seed, self.rules), opponents, seat)

    def _sit_down(self, game: Game, opponents: Sequence[Entrant], seat: int) -> GameWithPerson:
        players = game.view().players
        net = read_net_file(self._net, players) if self._net else None
        table = GameWithPerson(game, opponents, seat, self._new_file(), net, apart=self._web)
        table.save(game)
        self._put_away()
        self.table, self._games = table, self._games + 1
        if not net and players not in self._fittings:
            self._fittings[players] = fit_in_background(self.rules, players)
        return table

    def _put_away(self) -> None:
        if self.table:
            self.table.close()
            self.finished = self.table if self.table.game.is_over else self.finished

    def play_on_from(self, table: GameWithPerson, move: int) -> None:
        """Begin a new game just before one of the person's moves. The old record stays as it is."""
        if move not in table.own_moves():
            raise InputError("There is no such move of yours to go back to.")
        self._sit_down(rewound(table.game, move), list(table.others.values()), table.seat)

    def return_to_finished(self) -> None:
        if not (finished := self.finished):
            raise InputError("No game has been finished yet.")
        self._put_away()
        self.table, self.finished = finished, None

    def _new_file(self) -> Path:
        stems = (self._out.stem + (f"-{number}" if number > 1 else "") for number in count(1))
        return next(path for path in map(self._out.with_stem, stems) if not path.exists())

    def close(self) -> None:
        if self.table:
            self.table.close()
        for fitting in filter(None, self._fittings.values()):
            fitting.kill()


def _checked(entrant: Entrant) -> Entrant:
    try:
        entrant.argument_values()
    except (ValueError, SyntaxError, RecursionError):
        raise InputError(
            "--start: built_ins has an argument that is no literal. Remove it."
        ) from None
    return entrant
