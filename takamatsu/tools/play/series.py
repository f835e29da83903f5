"""The series of games that a person plays, one after another, under one `play` command."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, command
from takamatsu.files import check_writable, new_path
from takamatsu.game.game import Game, rewound
from takamatsu.game.records import GameRecord, read_record
from takamatsu.game.start import split_start, start_game
from takamatsu.learning.fitting import fit_in_background
from takamatsu.net.files import read_net_file
from takamatsu.plugins.attachments import with_net
from takamatsu.plugins.entrants import BUILT_INS, Entrant, built_in
from takamatsu.plugins.lookup import resolve
from takamatsu.processes import Child
from takamatsu.rules import Rules, check_players
from takamatsu.seeds import derive
from takamatsu.tools.play.person import (
    STAND_IN,
    STANDS_IN_FOR,
    YOU,
    GameWithPerson,
    stand_in_for,
    unused_name,
)
from takamatsu.work.options import Options, read_rules

log = logging.getLogger("takamatsu")

_START_HAS_ITS_OWN = "--start has its own rules and players. Leave those options out."


class GameSeries:
    """Starts and continues the games of one `play` command, each saved in a file of its own.

    The arguments are the command's options.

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
        self.seat = 0 if seat is None else seat - 1
        self._games = 0
        self._net = net
        self._web = web
        self._fittings: dict[int, Child | None] = {}
        if start is None:
            self._prepare_new_games(read_rules(rules, set), players, out)
        elif rules or set:
            raise InputError(_START_HAS_ITS_OWN)
        else:
            self._open_record(start, players, seat, out)

    def _prepare_new_games(self, rules: Rules, players: int | None, out: Path | None) -> None:
        self._out = _new_file(out)
        self.rules = rules
        self.players = players or min(5, max(4, len(self.named) + 1, self.seat + 1))
        if not 0 <= self.seat < self.players:
            fix = f"With {self.players} players, give 1 to {self.players}."
            raise InputError(f"--seat is {self.seat + 1}. {fix}")

    def _open_record(
        self, start: str, players: int | None, seat: int | None, out: Path | None
    ) -> None:
        """Load the saved game that `--start` names, and make it the current game.

        If the person simply resumes their own game, moves are saved to the same file. Otherwise
        they go to a new one.
        """
        path, move = split_start(start)
        # In the browser, a finished game opens for its review.
        game = (Game.from_record(path, move) if self._web else start_game(start)).copy(self.seed)
        self.rules = game.view().rules
        self.players = game.view().players
        if players not in (None, self.players):
            raise InputError(_START_HAS_ITS_OWN)
        record = read_record(path)[2]
        if seat is None:
            self.seat = record.names.index(YOU) if YOU in record.names else game.seat
        goes_on = move is None and self._is_same_table(record) and _may_write_on(Path(path), out)
        self._out = Path(path) if goes_on else _new_file(out)
        self._sit_down(game, self._opponents_of(record), self.seat, self._out)

    def _is_same_table(self, record: GameRecord) -> bool:
        """Return whether this session just continues the saved game, with the same players.

        The person must have the same seat, and the command line must name no new opponent.
        """
        return record.names[self.seat : self.seat + 1] == (YOU,) and self._knows_named(record)

    def _knows_named(self, record: GameRecord) -> bool:
        """Return whether every opponent named on the command line played in the saved game."""
        labels = {*record.names, *(name.removeprefix(STANDS_IN_FOR) for name in record.names)}
        return all(entrant.label in labels for entrant in self.named)

    def _opponents_of(self, record: GameRecord) -> list[Entrant]:
        """Return the opponents for continuing a saved game, one for each of the other seats.

        If the command line names a strategy that is not in `record`, return the named ones instead.
        """
        if not self._knows_named(record):
            return self.named
        seats = (seat for seat in range(self.players) if seat != self.seat)
        return [self._opponent_at(record, seat) for seat in seats]

    def _opponent_at(self, record: GameRecord, seat: int) -> Entrant:
        """Return the bot that plays `seat` when the saved game `record` is continued.

        A built-in bot is restored from the record. A user's own bot plays only if the command line
        names it, and otherwise the built-in `lookahead` replaces it.
        """
        label = record.names[seat] if record.names else STAND_IN
        for entrant in self.named:
            if label in (entrant.label, STANDS_IN_FOR + entrant.label):
                return entrant
        stored = record.built_ins[seat] if record.built_ins else None
        name = stored.name if stored else label
        if name not in BUILT_INS:
            log.warning("%s plays for %s. To change that, name the opponents.", STAND_IN, label)
            return stand_in_for(label)
        entrant = replace(built_in(name), label=label, arguments=stored.arguments if stored else {})
        return with_net(_checked(entrant), Path())

    def begin(self, players: int, opponents: Sequence[Entrant], seat: int) -> GameWithPerson:
        """Begin a new game, and make it the current one."""
        check_players(self.rules, players)
        seed = derive(self.seed, self._games) if self._games else self.seed
        game = Game(players, seed, self.rules)
        return self._sit_down(game, opponents, seat, unused_name(self._out))

    def _sit_down(
        self, game: Game, opponents: Sequence[Entrant], seat: int, out: Path
    ) -> GameWithPerson:
        players = game.view().players
        net = read_net_file(self._net, players) if self._net else None
        table = GameWithPerson(game, opponents, seat, out, net)
        if not out.exists():  # A record that is gone on with stays as it is until the next move.
            table.save(game)
        self._put_away()
        self.table = table
        self._games += 1
        if not net and players not in self._fittings:
            self._fittings[players] = fit_in_background(self.rules, players)
        return table

    def _put_away(self) -> None:
        """Stop the current game's bots, and keep that game as `finished` if it is over."""
        if self.table:
            self.table.close()
            self.finished = self.table if self.table.game.is_over else self.finished

    def play_on_from(self, table: GameWithPerson, move: int) -> None:
        """Begin a new game from the position in `table` just before move number `move`.

        That must be one of the person's own moves. The saved record of `table` stays as it is.
        """
        if move not in table.own_moves():
            raise InputError("There is no such move of yours to go back to.")
        opponents = list(table.others.values())
        self._sit_down(rewound(table.game, move), opponents, table.seat, unused_name(self._out))

    def return_to_finished(self) -> None:
        """Make the last finished game the current one again."""
        if not (finished := self.finished):
            raise InputError("No game has been finished yet.")
        self._put_away()
        self.table = finished
        self.finished = None

    def command_to_reopen(self, table: GameWithPerson, **server_options: object) -> str:
        """Return the shell command that resumes the game `table`, or reviews it if it is over."""
        if table.game.is_over and not self._web:
            return command("review", table.out, net=self._net)
        plugins = dict.fromkeys(
            e.as_word() for e in table.others.values() if e.origin != "built-in"
        )
        options = {"web": self._web, **server_options, "net": self._net}
        return command("play", *plugins, start=table.out, **options)

    def close(self) -> None:
        """End the opponents, and the processes that fit nets in the background."""
        if self.table:
            self.table.close()
        for fitting in filter(None, self._fittings.values()):
            fitting.kill()


def _new_file(out: Path | None) -> Path:
    path = out or new_path("game-", ".json")
    check_writable(path)
    if path.exists():
        raise InputError(f"{out}: already exists, and is never overwritten. Name another file.")
    return path


def _may_write_on(record: Path, out: Path | None) -> bool:
    """Return whether a continued game may be saved back to the file `record`.

    The file must be writable, and `out`, the value of `--out`, must be None or the same file.
    """
    is_writable = record.is_file() and all(os.access(p, os.W_OK) for p in (record, record.parent))
    return is_writable and (out is None or out.resolve() == record.resolve())


def _checked(entrant: Entrant) -> Entrant:
    try:
        entrant.argument_values()
    except (ValueError, SyntaxError, RecursionError):
        raise InputError(
            "--start: built_ins has an argument that is no literal. Remove it."
        ) from None
    return entrant
