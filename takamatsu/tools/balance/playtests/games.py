"""A group's games, from a score sheet or from the records that `play` saved."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from takamatsu.errors import InputError
from takamatsu.pages.words import NUMBERS
from takamatsu.rules import Rules, load_rules
from takamatsu.tools.balance.playtests.sheet import Playtest, read_sheet


@dataclass(frozen=True)
class Playtests:
    """The games that a report can use, and how many others were left out for each reason."""

    games: Sequence[Playtest]
    left_out: Counter[str]
    are_records: bool


def read_playtests(path: Path, rules: Rules, counts: Collection[int]) -> Playtests:
    """Return the games in a CSV file, a record, or a folder of records."""
    are_records = path.is_dir() or path.suffix.lower() == ".json"
    found = _read_records(path, rules) if are_records else read_sheet(path, rules, counts)
    games = []
    left_out = Counter[str]()
    for game in found:
        if isinstance(game, str):
            left_out[game] += 1
        elif game.players not in counts:
            left_out[f"with {NUMBERS.get(game.players, game.players)} players"] += 1
        else:
            games.append(game)
    return Playtests(games, left_out, are_records)


def _read_records(path: Path, rules: Rules) -> Iterator[Playtest | str]:
    """Yield each record's game, or why it says nothing of these rules."""
    from takamatsu.game.game import Game  # which imports numba
    from takamatsu.game.records import read_record

    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(
            f"{path}: holds no record, which is a .json file. Name the folder in which play saved "
            "your games, or a CSV file."
        )
    seen = set()
    for file in files:
        _, _, stored = read_record(file)
        game = Game.from_record(file)
        record = game.record()
        course = json.dumps([record[key] for key in ("colours", "cards", "moves")])
        if not game.is_over:
            yield "that did not finish"
        elif load_rules(record["rules"]).play_key(stored.players) != rules.play_key(stored.players):
            yield "under other rules"
        elif stored.position:
            yield "from a set position"
        elif stored.forfeits:
            yield "with a forfeit"
        elif course in seen:
            yield "saved twice"
        else:
            seen.add(course)
            yield Playtest(
                order=stored.colours,
                scores=tuple(game.scores),
                winners=tuple(seat for seat, win in enumerate(game.wins) if win),
                names=stored.names or ("",) * stored.players,
                rounds=-(-len(stored.moves) // len(stored.colours)),
            )
