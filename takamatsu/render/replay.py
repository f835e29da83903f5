"""One game for a person: as lines of text, or as a page to step through."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from takamatsu.errors import one_line
from takamatsu.render.blocks import Block, Table, Text
from takamatsu.render.words import listed, ordinal
from takamatsu.rules import Rules, notice

Frame = Mapping[str, Any]


def _what_happened(move: Mapping[str, Any]) -> str:
    cards = [
        f"hidden {card['value']}" if card["hidden"] else f"{card['value']:+}"
        for card in move["cards"]
    ]
    text = f"{move['colour']}: {move['text']}"
    return f"{text}; {move['scorer']} takes {listed(cards)}" if cards else text


def _ending(last: Frame, names: Sequence[str]) -> str:
    if last["wins"] is None:
        return "The game is unfinished."
    winners = [
        f"{names[seat]} ({ordinal(seat)} seat)" for seat, win in enumerate(last["wins"]) if win
    ]
    return f"The top score goes to {listed(winners)}."


def as_text(
    frames: Sequence[Frame], colours: Sequence[str], names: Sequence[str], rules: Rules
) -> Iterator[Block]:
    for number, frame in enumerate(frames[1:]):
        if number % len(colours) == 0:
            row = " ".join("?" if card is None else str(card) for card in frames[number]["row"])
            scores = " ".join(map(str, frames[number]["scores"]))
            yield Text(f"row {row}, scores {scores}", tag=f"Round {frame['move']['round'] + 1}")
        yield Text(f"{number:>4}  {_what_happened(frame['move'])}")
    rows = [
        [ordinal(seat), name, "+".join(colours[seat :: len(names)]), str(score)]
        for seat, (name, score) in enumerate(zip(names, frames[-1]["scores"]))
    ]
    yield Table(["Seat", "Strategy", "Colour", "Score"], rows, names=3)
    yield from map(Text, filter(None, [_ending(frames[-1], names), notice(rules)]))


def as_page(
    title: str, frames: Sequence[Frame], colours: Sequence[str], names: Sequence[str], rules: Rules
) -> str:
    from takamatsu.render.pages import template
    from takamatsu.render.palace import RADIUS, floor_plan, inks

    captions = ["The start.", *(_what_happened(frame["move"]) + "." for frame in frames[1:])]
    captions[-1] += " " + _ending(frames[-1], names)
    paints = inks(rules)
    # The shortest start of a name that tells the colours apart, for readers who cannot see them.
    cut = next((n for n in (1, 2, 3) if len({colour[:n] for colour in colours}) == len(colours)), 0)
    data = {
        "frames": [
            {**frame, "caption": one_line(caption)} for frame, caption in zip(frames, captions)
        ],
        "rooms": list(rules.rooms),
        "colours": [
            {
                "name": c,
                "paint": paints[c],
                "short": c[:cut] if cut else "ABCDE"[turn],
                "seat": turn % len(names),
            }
            for turn, c in enumerate(colours)
        ],
    }
    homes = {home: paints[colour] for colour in colours for home in rules.homes[colour]}
    return template("replay.html").render(
        title=title,
        plan=floor_plan(rules),
        radius=RADIUS,
        homes=homes,
        names=names,
        data=data,
        notice=notice(rules),
    )
