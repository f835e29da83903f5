"""The command with which a person plays, and its conversation."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, command, log
from takamatsu.errors import InputError, one_line, printable
from takamatsu.errors import command as command_line
from takamatsu.files import check_writable, new_path, write_whole

if TYPE_CHECKING:
    from takamatsu.game.move import Move
    from takamatsu.study.person import GameWithPerson


@command(
    options.strategies,
    options.players(),
    click.option("--seat", type=int, default=1, metavar="N", help="Yours, from 1. Default: 1."),
    options.seed,
    options.ruleset,
    click.option("--out", type=PATH, metavar="FILE", help="The record. Default: under runs/."),
    example="play\nplay greedy mcts --players 3 --seat 2",
)
def play(
    strategies: tuple[str, ...],
    players: int | None,
    seat: int,
    seed: int | None,
    rules: str | None,
    set: dict[str, Any],
    out: Path | None,
) -> None:
    """Play against strategies in the terminal."""
    from takamatsu.render.words import listed
    from takamatsu.rules import load_rules, notice
    from takamatsu.rules.settings import as_setting
    from takamatsu.run.options import options as checked_options
    from takamatsu.study.person import GameWithPerson

    seed, ruleset = checked_options(seed=seed, players=players).seed, load_rules(rules, set)
    out = out or new_path("game-", ".json")
    check_writable(out)
    if out.exists():
        raise InputError(f"{out}: already exists, and is never overwritten. Name another file.")
    table = GameWithPerson(strategies, ruleset, players, seat - 1, seed)
    changes = [as_setting(key, value) for key, value in set.items()]
    _say(f"Seed {seed}. {notice(ruleset)}")
    _say(
        f"You play {listed(table.colours)}. The round in which a marker reaches "
        f"{ruleset.scoring.target} is the last, and the top score wins.\nTo see the palace: "
        + command_line("rules", rules=rules, set=changes, plot="palace.png")
    )
    try:
        _converse(table)
    finally:
        write_whole(out, json.dumps(table.game.record() | {"names": table.names}) + "\n")
        log.info("Saved the record. To see it again: %s", command_line("replay", out))


def _say(text: object) -> None:
    click.echo(printable(str(text)))


def _with_gain(move: "Move") -> str:
    gain = move.gain + move.rival_gain
    return f"{move} ({move.scorer} {gain:+.3g})" if move.scorer else str(move)


def _converse(table: "GameWithPerson") -> None:
    game = table.game
    while True:
        for who, move in table.opponents_move():
            _say(f"{one_line(who)}: {_with_gain(move)}")
        if game.is_over:
            break
        _say(f"\n{game.view()}\n")
        if not (choice := _ask(table)):
            return
        game.play(choice)
    _say("\nThe game is over.")
    for name, score, win in zip(table.names, game.scores, game.wins):
        _say(f"{name}: {score} points{', wins' if win else ''}")


def _ask(table: "GameWithPerson") -> "Move | None":
    moves = {str(number): move for number, move in enumerate(table.choices(), 1)}
    for number, move in moves.items():
        _say(f"{number:>3}. {_with_gain(move)}")
    while True:
        click.echo(f"Your move (1 to {len(moves)}, h for a hint, q to quit): ", nl=False)
        reply = (sys.stdin.readline() or "q").strip().lower()
        if reply in moves or reply in ("q", "quit"):
            return moves.get(reply)
        if reply in ("h", "hint", "?"):
            hint = table.hint()
            number = next(number for number, move in moves.items() if move == hint)
            _say(f"Hint: {number}. {_with_gain(hint)}")
        else:
            _say("That is not a choice. Type the number before a move, or h, or q.")


COMMANDS = [play]
