"""A game in the terminal."""

import sys
import textwrap
from collections.abc import Mapping
from typing import Any

import click

from takamatsu.errors import InputError, command, one_line, printable
from takamatsu.game.game import View
from takamatsu.game.move import Move
from takamatsu.pages.rulebook import rulebook
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import notice
from takamatsu.rules.settings import as_setting
from takamatsu.tools.play.person import GameWithPerson
from takamatsu.tools.play.sitting import Sitting
from takamatsu.tools.play.words import corridors, takes, who_won, why_it_ended


def converse(sitting: Sitting, rules: str | None, changes: Mapping[str, Any]) -> None:
    opponents = sitting.named or [built_in("lookahead")]
    _say(f"Seed {sitting.seed}. {notice(sitting.rules)}")
    if not (table := sitting.table):
        table = sitting.begin(sitting.players, opponents, sitting.seat)
        settings = [as_setting(key, value) for key, value in changes.items()]
        plot = command("rules", rules=rules, set=settings, plot="palace.png")
        _say(f"To see the palace: {plot}")
    _say(
        f"You play {listed(table.colours)}. The target is {table.game.view().rules.scoring.target}."
    )
    while not table.game.is_over:
        view = table.game.view()
        if table.waits_for_opponent:
            who = one_line(f"{view.colour} ({table.names[view.seat]})")
            _say(f"{who}: {_with_cards(table.opponent_moves(), view)}")
        elif not _take_turn(table, view):
            return
    _say(f"\n{why_it_ended(table.game)} {who_won(table.game, table.names)}")
    colours, game = table.game.view().colours, table.game
    for seat, (name, score, win) in enumerate(zip(table.names, game.scores, game.wins)):
        own = "+".join(colours[seat :: table.players])
        _say(one_line(f"{name}: {score} points with {own}{', wins' if win else ''}"))


def _say(text: object) -> None:
    click.echo(printable(str(text)))


def _with_cards(move: Move, before: View) -> str:
    cards = takes(move, before)
    return f"{move} ({cards})" if cards else str(move)


def _take_turn(table: GameWithPerson, view: View) -> bool:
    """Ask until the person moves or takes a move back. Return False if they quit."""
    _say(f"\n{view}\n{corridors(view.rules)}\n")
    moves = {str(number): move for number, move in enumerate(table.choices(), 1)}
    lines = {move: f"{number:>3}. {_with_cards(move, view)}" for number, move in moves.items()}
    _say("\n".join(lines.values()))
    while True:
        prompt = (
            f"Your move (1 to {len(moves)}, h for a hint, r for the rules, u to undo, q to quit): "
        )
        click.echo(prompt, nl=False)
        reply = (sys.stdin.readline() or "q").strip().lower()
        if reply in ("q", "quit"):
            return False
        if reply in moves:
            table.play(moves[reply])
            return True
        if reply in ("h", "hint"):
            for move, chance in table.hints().items():
                _say(f"Hint: {lines[move].lstrip()}, about {chance:.0%} to win")
        elif reply in ("r", "rules", "?", "help"):
            for sentence in rulebook(view.rules, view.players):
                _say(textwrap.fill(f"- {sentence}", 100, subsequent_indent="  "))
        elif reply in ("u", "undo"):
            try:
                table.go_back()
                return True
            except InputError as error:
                _say(error)
        else:
            _say("That is not a choice. Type the number before a move, or h, r, u or q.")
