"""The `review` and `replay` commands."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, log, without_none
from takamatsu.errors import InputError
from takamatsu.files import write_whole


@command(
    click.argument("source", type=PATH, metavar="RECORD|RUN"),
    click.argument("game", type=int, required=False),
    options.games("For a run: how many of its games to review. Default: 24."),
    click.option("--entrant", metavar="NAME", help="For a run: spend the sample on this entrant."),
    click.option("--move", type=int, metavar="N", help="Show this move in its position."),
    options.net,
    options.html("Write a page to step through, with a graph of the chances."),
    click.option("--seed", type=int, metavar="N", help="Default: 1."),
    options.trust,
    options.output,
    options.workers,
    example="review my-game.json --html review.html\nreview runs/league 17\nreview runs/league",
)
def review(
    source: Path,
    game: int | None,
    move: int | None,
    html: Path | None,
    trust: bool,
    as_json: bool,
    csv: Path | None,
    **given: Any,
) -> None:
    """Find the moves that lost a game, or the habits of a run's entrants."""
    from takamatsu.game.game import Game
    from takamatsu.pages import export as data
    from takamatsu.tools.review import page as words
    from takamatsu.tools.review import review as study
    from takamatsu.tools.review.replay import as_page
    from takamatsu.tools.review.result import RunReview
    from takamatsu.tools.tournament.run import load
    from takamatsu.tools.tournament.saved import asks_and_trusts

    trust = trust or asks_and_trusts(source)
    if source.is_dir() and game is None:
        if html or move is not None:
            raise InputError("--html and --move are for one game. Give its number after the run.")
        of_run = study.review(load(source, trust=trust), **without_none(given))
        assert isinstance(of_run, RunReview)
        if csv:
            data.write_csv(csv, of_run.tables)
        return answer(data.as_json(vars(of_run)), of_run.overview, as_json)

    record, names = study.named_record(source, game, trust)
    _check_move(move, record)
    result = study.review({**record, "names": names}, **without_none(given))
    assert not isinstance(result, RunReview)
    if html:
        title = f"Review of {source.stem if game is None else f'game {game}'}"
        write_whole(html, as_page(title, record, names, result, move))
        log.info("Wrote %s.", html)
    if csv:
        data.write_csv(csv, {"moves": words.as_table(result)})
    if move is None:
        blocks = () if html else result.overview
    else:
        blocks = [*words.one_move(result, move, str(Game.from_record(record, move).view()))]
    return answer(vars(result), blocks, as_json)


@command(
    options.run,
    click.argument("game", type=int, required=False),
    click.option("--json", "as_json", is_flag=True, help="Print the game as a record."),
    click.option("--move", type=int, metavar="N", help="Show the mover's value for each move."),
    options.html("Write a page to step through."),
    options.debug,
    options.trust,
    example="replay runs/league 17 --html game.html\nreplay my-game.json",
)
def replay(
    run: Path,
    game: int | None,
    as_json: bool,
    move: int | None,
    html: Path | None,
    debug: bool,
    trust: bool,
) -> None:
    """Show one game of a run, or a record's file.

    This runs none of the run's plugins, unless --debug is given or the run is from version 0.1.
    """
    from takamatsu.tools.review.replay import as_page, as_text
    from takamatsu.tools.tournament.saved import asks_and_trusts, find_game

    record, names, rules = find_game(run, game, debug, trust or debug or asks_and_trusts(run))
    _check_move(move, record)
    if move is not None and not html:
        from takamatsu.tools.review.replay import as_blocks, position_at

        position = position_at(run, game if run.is_dir() else None, record, move, debug)
        return answer(position, as_blocks(position, names[position["seat"]]), as_json)
    if html:
        title = run.stem if game is None else f"Game {game}"
        write_whole(html, as_page(title, record, names, move=move))
        log.info("Wrote %s.", html)
    return answer(record, () if html else as_text(record, names, rules), as_json)


def _check_move(move: int | None, record: Mapping[str, Any]) -> None:
    count = len(record["moves"])
    if move is not None and move not in range(count):
        fix = f"Give 0 to {count - 1}." if count else "Leave it out."
        raise InputError(f"--move is {move}, but the game has {count}, from 0. {fix}")
