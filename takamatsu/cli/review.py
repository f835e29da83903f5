"""The command that says which moves lost a game."""

from pathlib import Path
from typing import Any

import click

from takamatsu.cli import options
from takamatsu.cli.options import PATH, answer, command, given, log
from takamatsu.errors import InputError
from takamatsu.files import write_whole


@command(
    click.argument("source", type=PATH, metavar="RECORD|RUN"),
    click.argument("game", type=int, required=False),
    options.games("For a run: how many of its games to review. Default: 24."),
    click.option("--move", type=int, metavar="N", help="Show this move in its position."),
    click.option("--net", type=PATH, metavar="FILE", help="Judge by this net, not the shipped."),
    options.html("Write a page to step through, with a graph of the chances."),
    click.option("--seed", type=int, metavar="N", help="Default: 1."),
    options.output,
    options.workers,
    example="review my-game.json --html review.html\nreview runs/league 17\nreview runs/league",
)
def review(
    source: Path,
    game: int | None,
    move: int | None,
    html: Path | None,
    as_json: bool,
    csv: Path | None,
    **chosen: Any,
) -> None:
    """Find the moves that lost a game, or the habits of a run's entrants.

    The games of a run are played again, so this runs the plugins that are stored in RUN.
    """
    from takamatsu.analysis.results import RunReview
    from takamatsu.game.frames import frames
    from takamatsu.game.game import Game
    from takamatsu.render import data, replay
    from takamatsu.render import review as words
    from takamatsu.study.review import review as study

    if source.is_dir() and game is None:
        if html or move is not None:
            raise InputError("--html and --move are for one game. Give its number after the run.")
        of_run = study.review(source, **given(chosen))
        assert isinstance(of_run, RunReview)
        if csv:
            data.write_csv(
                csv, {name: getattr(of_run, name) for name in ("strategies", "mistakes", "worst")}
            )
        return answer(data.as_json(vars(of_run)), words.run_review(of_run), as_json)

    record, names = study.named_record(source, game)
    if move is not None and move not in range(len(record["moves"])):
        raise InputError(f"--move is {move}, but the game has {len(record['moves'])}, from 0.")
    result = study.review({**record, "names": names}, **given(chosen))
    assert not isinstance(result, RunReview)
    if html:
        title = f"Review of {source.stem if game is None else f'game {game}'}"
        write_whole(html, replay.as_page(title, list(frames(record)), record, names, result, move))
        log.info("Wrote %s.", html)
    if csv:
        data.write_csv(csv, {"moves": words.as_table(result)})
    if move is None:
        blocks = () if html else words.game_review(result)
    else:
        blocks = words.one_move(result, move, str(Game.from_record(record, move).view()))
    return answer(vars(result), blocks, as_json)


COMMANDS = [review]
