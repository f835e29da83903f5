"""This module lets a person play a game in the terminal."""

import sys
import textwrap
from collections.abc import Mapping
from typing import Any

import click

from takamatsu.errors import InputError, command, one_line, printable
from takamatsu.game.game import View, rewound
from takamatsu.game.move import Move
from takamatsu.game.retelling import as_seen_by, foreseen_changes, played_moves
from takamatsu.pages.progress import announced_if_slow
from takamatsu.pages.rulebook import rulebook
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, notice
from takamatsu.rules.files import as_setting
from takamatsu.tools.play.person import GameWithPerson, final_scores, who_won, why_it_ended
from takamatsu.tools.play.series import GameSeries
from takamatsu.tools.review.wording import move_text, start_text


def play_in_terminal(series: GameSeries, rules: str | None, changes: Mapping[str, Any]) -> None:
    """Play one game by questions and answers, until it ends or the person quits.

    `rules` and `changes` are the values of `--rules` and `--set`, for the command that it suggests.
    """
    opponents = series.named or [built_in("lookahead")]
    _say(f"Seed {series.seed}. {notice(series.rules)}")
    if not (table := series.table):
        table = series.begin(series.players, opponents, series.seat)
        settings = [as_setting(key, value) for key, value in changes.items()]
        plot = command("rules", rules=rules, set=settings, plot="palace.png")
        _say(f"To see the palace: {plot}")
    _say(
        f"You play {listed(table.colours)}. The target is {table.game.view().rules.scoring.target}."
    )
    if start := start_text(rewound(table.game, 0).view().markers):
        _say(start)
    with announced_if_slow("Loading the opponents..."):
        for seat in table.others:
            table.opponent(seat).load(table.game.view())
    while not table.game.is_over:
        if table.waits_for_opponent:
            _let_opponent_move(table)
        elif not _take_turn(table, table.game.view()):
            return
    _say(f"\n{why_it_ended(table.game)} {who_won(table.game, table.names)}")
    _say("\n".join(final_scores(table.game, table.names)))
    table.tell_result()


def _say(text: object) -> None:
    click.echo(printable(str(text)))


def _let_opponent_move(table: GameWithPerson) -> None:
    seat = table.game.seat
    with announced_if_slow(f"{one_line(table.names[seat])} is thinking..."):
        move = table.opponent(seat).choose(table.game)
    table.advance(move)
    _tell_last_move(table, seat)


def _tell_last_move(table: GameWithPerson, seat: int) -> None:
    last = played_moves(table.game.record())[-1]
    what = move_text(Move(**last["step"]), as_seen_by(table.colours, last["changes"]))
    _say(one_line(f"Move {last['number']}, {last['colour']} ({table.names[seat]}): {what}"))


def _take_turn(table: GameWithPerson, view: View) -> bool:
    """Show the position and the legal moves, and prompt until the person moves, undoes or quits.

    Return False if they quit, and otherwise True.
    """
    _say(f"\n{view}\n{_corridors(view.rules)}\n")
    rooms = view.rules.rooms
    choices = sorted(table.game.moves, key=lambda move: (rooms.index(move.origin), move.size))
    moves = {str(number): move for number, move in enumerate(choices, 1)}
    lines = {
        move: f"{number:>3}. {move_text(move, foreseen_changes(view, move))}"
        for number, move in moves.items()
    }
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
            _tell_last_move(table, table.seat)
            return True
        if reply in ("h", "hint"):
            with announced_if_slow("Looking for the best moves..."):
                hints = table.hints(table.game)
            for move, chance in hints.items():
                _say(f"Hint: {lines[move].lstrip()}, about {chance:.0%} to win, as you see it")
        elif reply in ("r", "rules", "?", "help"):
            for sentence in rulebook(view.rules, view.players):
                _say(textwrap.fill(f"- {sentence}", 100, subsequent_indent="  "))
        elif reply in ("u", "undo"):
            try:
                table.undo()
                return True
            except InputError as error:
                _say(error)
        else:
            _say("That is not a choice. Type the number before a move, or h, r, u or q.")


def _corridors(rules: Rules) -> str:
    """Return the board's exits as text, in chains of rooms such as "A > B > C".

    A player can count a move's steps along these chains.
    """
    unlisted = {room: list(dict.fromkeys(rules.exits[room])) for room in rules.rooms}
    chains = []
    for room in rules.rooms:
        while unlisted[room]:
            chain = [room, unlisted[room].pop(0)]
            while chain[-1] != room and unlisted[chain[-1]]:
                chain.append(unlisted[chain[-1]].pop(0))
            chains.append(" > ".join(map(one_line, chain)))
    steps = [one_line(f"from {room}, every group goes {n}") for room, n in rules.steps.items()]
    return "\n  ".join(["Exits:", *chains, *steps])
