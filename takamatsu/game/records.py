"""This module reads, validates and writes the JSON record of a game."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, StrictBool, StrictInt, StrictStr, model_validator

from takamatsu.engine.layout import HIDDEN
from takamatsu.errors import InputError, quoted
from takamatsu.files import check_nesting, read_json
from takamatsu.game.move import Move, as_step
from takamatsu.game.notation import Notation, notation_for
from takamatsu.game.setup import Deal, SetPosition
from takamatsu.rules import changed, load_rules
from takamatsu.schema import Format, Mistake, Model, Players, validate
from takamatsu.version import FORMAT


class _Card(Model):
    value: StrictInt
    hidden: StrictBool


class _Step(Model):
    origin: StrictStr
    destination: StrictStr
    group: dict[StrictStr, StrictInt]


class _Forfeit(Model):
    seat: Annotated[StrictInt, Field(ge=0)]
    move: StrictInt


class BuiltInSeat(Model):
    """The name of the built-in that played a seat, and its arguments as Python literals."""

    name: StrictStr
    arguments: dict[StrictStr, StrictStr] = Field(default_factory=dict)


class GameRecord(Model):
    format: Format = FORMAT
    players: Players
    colours: Annotated[tuple[StrictStr, ...], Field(min_length=3)]
    cards: tuple[_Card, ...]
    moves: tuple[_Step, ...]
    scores: list[StrictInt] | None = None
    wins: list[float] | None = None
    rules: Any = None
    set: dict[str, Any] = Field(default_factory=dict)
    names: tuple[StrictStr, ...] = ()
    built_ins: tuple[BuiltInSeat | None, ...] = ()  # by seat
    forfeits: tuple[_Forfeit, ...] = ()
    position: SetPosition | None = None  # where the game began, if not with the usual opening

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for key, listed in (("names", self.names), ("built_ins", self.built_ins)):
            if len(listed) not in (0, self.players):
                raise Mistake((key,), f"lists {len(listed)}. Give one for each seat, or none.")
        if any(forfeit.seat >= self.players for forfeit in self.forfeits):
            raise Mistake(("forfeits",), f"names a seat past {self.players - 1}. Remove it.")
        return self

    def check_against(self, where: str, replayed: Mapping[str, Any], whole: bool) -> None:
        """Raise an InputError if replaying this saved game gave a result that contradicts it.

        `replayed` is the replay's `Game.record()`. It must not have drawn more cards than are
        listed here. If all moves were replayed (`whole`), any scores and wins listed here must
        match too. `where` names the saved game in the message.
        """
        if len(replayed["cards"]) > len(self.cards):
            raise InputError(
                f"{where}: cards lists {len(self.cards)}, but the moves draw "
                f"{len(replayed['cards'])}. List every card that entered the row."
            )
        for key, stated in (("scores", self.scores), ("wins", self.wins)):
            actual = replayed[key]
            if whole and stated and [round(x, 2) for x in stated] != [round(x, 2) for x in actual]:
                raise InputError(
                    f"{where}: {key} is {quoted(stated)}, but the moves give {actual}. "
                    f"Check the moves and the rules, or leave {key} out."
                )


def read_record(source: Mapping[str, Any] | str | os.PathLike[str]) -> tuple[str, Deal, GameRecord]:
    """Read a saved game from a dict or a JSON file, and return `(name, deal, validated record)`.

    The name is for error messages. The `Deal` has the game's turn order and order of cards.
    """
    is_file = isinstance(source, str | os.PathLike)
    where = str(source) if is_file else "record"
    document = read_json(Path(where)) if is_file else source
    check_nesting(document, where)
    record = validate(GameRecord, document, where)
    try:
        if not (record.rules in (None, "standard") or isinstance(record.rules, Mapping)):
            raise InputError(f"rules is {quoted(record.rules)}. Give the whole ruleset, or none.")
        rules = changed(load_rules(record.rules), record.set, "set")
        deal = _deal_of(record, notation_for(rules, record.players))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return where, deal, record


def _deal_of(record: GameRecord, notation: Notation) -> Deal:
    cards = notation.rules.cards
    codes = {(value, False): value for value in cards.open}
    codes |= {(value, True): HIDDEN + number for number, value in enumerate(cards.hidden)}
    listed = [(card.value, card.hidden) for card in record.cards]
    script = np.array([codes.get(card, 0) for card in listed], np.int16)
    deal = Deal(notation, 0, order=record.colours, script=script, position=record.position)
    drawn = deal.cards(len(listed))
    for number, card in enumerate(listed):
        if drawn[number : number + 1] != [card]:
            value = quoted(card[0])
            kind = "a hidden" if card[1] else "an open"
            raise InputError(
                f"cards[{number}], {kind} {value}, is not in the draw pile at that point "
                "(rule 16). Check the cards and the rules."
            )
    return deal


def write_record(
    notation: Notation,
    colours: Sequence[str],
    cards: Sequence[tuple[int, bool]],
    moves: Sequence[Move],
    scores: list[int],
    wins: list[float],
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "players": notation.players,
        "colours": list(colours),
        "cards": [{"value": value, "hidden": hidden} for value, hidden in cards],
        "moves": [as_step(move) for move in moves],
        "scores": scores,
        "wins": wins,
        "rules": notation.rules.model_dump(mode="json"),
    }
