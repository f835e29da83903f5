"""The commands about one game, or about the rules."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log
from takamatsu.errors import InputError, printable
from takamatsu.errors import command as command_line
from takamatsu.files import check_writable, write_whole

if TYPE_CHECKING:
    from takamatsu.game.move import Move
    from takamatsu.study.sitting import Sitting


@command(
    options.run,
    click.argument("game", type=int, required=False),
    click.option("--json", "as_json", is_flag=True, help="Print the game as a record."),
    click.option("--html", type=PATH, metavar="FILE", help="Write a page to step through."),
    options.debug,
    example="replay runs/league 17 --html game.html\nreplay my-game.json",
)
def replay(run: Path, game: int | None, as_json: bool, html: Path | None, debug: bool) -> None:
    """Show one game of a run, or a record's file.

    The game is played again, so this runs the plugins that are stored in RUN.
    """
    from takamatsu.game.story import frames
    from takamatsu.render.replay import as_page, as_text
    from takamatsu.run.showing import find_game

    if html:
        check_writable(html)
    record, names, rules = find_game(run, game, debug)
    story = (list(frames(record)) if html or not as_json else [], record["colours"], names, rules)
    if html:
        write_whole(html, as_page(run.stem if game is None else f"Game {game}", *story))
        log.info("Wrote %s.", html)
    answer(record, () if html else as_text(*story), as_json)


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
    from takamatsu.rules import load_rules
    from takamatsu.rules.loading import notice
    from takamatsu.run.options import options as checked_options
    from takamatsu.store.folder import new_path
    from takamatsu.study.sitting import Sitting

    seed, ruleset = checked_options(seed=seed, players=players).seed, load_rules(rules, set)
    out = out or new_path("game-", ".json")
    check_writable(out)
    if out.exists():
        raise InputError(f"{out}: already exists, and is never overwritten. Name another file.")
    sitting = Sitting(strategies, ruleset, players, seat - 1, seed)
    _say(f"Seed {seed}. {notice(ruleset)}")
    try:
        _converse(sitting)
    finally:
        write_whole(out, json.dumps(sitting.game.record()) + "\n")
        log.info("Saved the record. To see it again: %s", command_line("replay", out))


def _say(text: object) -> None:
    click.echo(printable(str(text)))


def _with_gain(move: "Move") -> str:
    return f"{move}" + f" ({move.scorer} {move.gain + move.rival_gain:+.3g})" * bool(move.scorer)


def _converse(sitting: "Sitting") -> None:
    game = sitting.game
    while True:
        for who, move in sitting.opponents_move():
            _say(f"{who}: {_with_gain(move)}")
        if game.is_over:
            break
        _say(f"\n{game.view()}\n")
        if not (choice := _ask(sitting)):
            return
        game.play(choice)
    _say("\nThe game is over.")
    for name, score, win in zip(sitting.names, game.scores, game.wins):
        _say(f"{name}: {score} points{', wins' * (win > 0)}")


def _ask(sitting: "Sitting") -> "Move | None":
    moves = {str(number): move for number, move in enumerate(sitting.choices(), 1)}
    for number, move in moves.items():
        _say(f"{number:>3}. {_with_gain(move)}")
    while True:
        click.echo(f"Your move (1 to {len(moves)}, h for a hint, q to quit): ", nl=False)
        reply = (sys.stdin.readline() or "q").strip().lower()
        if reply in moves or reply in ("q", "quit"):
            return moves.get(reply)
        if reply in ("h", "hint", "?"):
            hint = sitting.hint()
            _say(
                f"Hint: {next(n for n, move in moves.items() if move == hint)}. {_with_gain(hint)}"
            )


@command(
    click.argument("file", required=False),
    click.option("--rules", "also", metavar="FILE", help="The same as FILE."),
    options.settings,
    click.option("--plot", type=PATH, metavar="FILE", help="Draw the palace, as .png or .svg."),
    options.as_json,
    example="rules > my.toml\nrules my.toml --plot palace.png",
)
def rules(
    file: str | None, also: str | None, set: dict[str, Any], plot: Path | None, as_json: bool
) -> None:
    """Check a ruleset, and print it whole as TOML."""
    from takamatsu.rules.loading import as_toml, load_rules, title

    ruleset = load_rules(file or also, set)
    if plot:
        from takamatsu.render.charts import picture
        from takamatsu.render.palace import palace_chart

        if (kind := plot.suffix.lower()[1:]) not in ("png", "svg"):
            raise InputError(f"{plot}: cannot be drawn. End its name in .png or .svg.")
        check_writable(plot)
        heading = title(ruleset) + ", a reconstruction" * bool(ruleset.assumed)
        write_whole(plot, picture([palace_chart(ruleset, "palace", heading)], kind))
    document = ruleset.model_dump(mode="json")
    # As bytes, since TOML is UTF-8 whatever the locale.
    click.echo(json.dumps(document) if as_json else as_toml(document).rstrip().encode())


COMMANDS = [replay, play, rules]
