"""Words for a person who plays. None of them gives a hidden card away."""

from collections.abc import Sequence

from takamatsu.errors import one_line
from takamatsu.game.game import Game, View
from takamatsu.game.move import Move
from takamatsu.pages.words import listed
from takamatsu.rules import Rules


def takes(move: Move, before: View) -> str:
    """Say what a move takes from the row, and any bonus; or nothing if there is neither."""
    parts = []
    if bonus := before.rules.bonus.get(move.destination):
        parts.append(f"{before.colour} gets a bonus of {bonus:+}")
    if move.scorer and before.row:
        count = move.group[move.scorer]
        cards = ["a hidden card" if card is None else f"{card:+}" for card in before.row[:count]]
        if count > len(cards):
            cards.append(f"{count - len(cards)} from the pile")
        parts.append(f"{move.scorer} takes {listed(cards)}")
    return one_line(", and ".join(parts))


def corridors(rules: Rules) -> str:
    """List the exits as chains of rooms, so that steps can be counted along them."""
    left, chains = {room: list(dict.fromkeys(rules.exits[room])) for room in rules.rooms}, []
    for room in rules.rooms:
        while left[room]:
            chain = [room]
            while left[chain[-1]] and (len(chain) == 1 or chain[-1] != room):
                chain.append(left[chain[-1]].pop(0))
            chains.append(" > ".join(map(one_line, chain)))
    steps = [one_line(f"from {room}, every group goes {n}") for room, n in rules.steps.items()]
    return "\n  ".join(["Exits:", *chains, *steps])


def who_won(game: Game, names: Sequence[str]) -> str:
    colours = game.view().colours
    winners = [
        f"{names[seat]} ({'+'.join(colours[seat :: len(names)])})"
        for seat, win in enumerate(game.wins)
        if win
    ]
    is_tie_broken = game.scores.count(max(game.scores)) > len(winners)
    return one_line(
        f"The win goes to {listed(winners)}, with {max(game.scores)} points"
        + (", by the rule for ties." if is_tie_broken else ".")
    )


def why_it_ended(game: Game) -> str:
    view = game.view()
    scoring = view.rules.scoring
    if view.round >= scoring.last_round:
        why = f"round {scoring.last_round} was the last that the rules allow"
    else:
        counting = ", counting its hidden cards" if scoring.reveal == "at-target" else ""
        why = f"a marker reached {scoring.target}{counting}"
    return f"The game is over, since {why}. Hidden cards count in the scores."
