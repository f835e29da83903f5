"""How a game ended, in words for the terminal and the page."""

from collections.abc import Sequence

from takamatsu.errors import one_line
from takamatsu.game.frames import hands_after, played_moves
from takamatsu.game.game import Game
from takamatsu.pages.words import counted, listed
from takamatsu.tools.review.point_words import total_text


def who_won(game: Game, names: Sequence[str]) -> str:
    """Say who won with how many points, and whether the rule for ties decided it."""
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
    """Say whether the target or the last round ended the game."""
    view = game.view()
    scoring = view.rules.scoring
    if view.round >= scoring.last_round:
        why = f"round {scoring.last_round} was the last that the rules allow"
    else:
        counting = ", counting its hidden cards" if scoring.reveal == "at-target" else ""
        why = f"a marker reached {scoring.target}{counting}"
    return f"The game is over, since {why}."


def final_scores(game: Game, names: Sequence[str]) -> list[str]:
    """Return a line for each seat, with its score and what that is made of."""
    record = game.record()
    markers = game.view().markers
    hands = hands_after(record, played_moves(record))
    lines = []
    for seat, name in enumerate(names):
        colours = record["colours"][seat :: len(names)]
        parts = total_text([markers[c] for c in colours], [hands[c] for c in colours])
        score = f"{counted(game.scores[seat], 'point')} with {'+'.join(colours)}"
        lines.append(one_line(f"{name}: {score} ({parts}){', wins' if game.wins[seat] else ''}"))
    return lines
