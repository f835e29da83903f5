"""The styles of play by which a balance report judges rules, unless the user names others."""

from collections.abc import Sequence
from dataclasses import replace

from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.tools.experiment.design import Setup


def _with_slips(label: str, target: str, noise: float) -> Entrant:
    return replace(built_in(target), label=label).with_arguments({"noise": noise})


CASUAL = _with_slips("casual", "greedy", 0.3)
PANEL = (
    CASUAL,
    built_in("greedy"),
    # Without slips, `heuristic` waits for dozens of rounds rather than open a card to a rival.
    _with_slips("defensive", "heuristic", 0.2),
    _with_slips("erratic", "neural", 0.3),
    built_in("neural"),
)
MIXED = "mixed"

DESCRIPTIONS = {
    "casual": "Takes the most points on offer, but makes three moves in ten at random",
    "greedy": "Always takes the most points on offer, as a keen beginner does",
    "defensive": "Also weighs what a move leaves to the others, and slips in one move of five",
    "erratic": "Knows the game as neural does, but makes three moves in ten at random",
    "neural": "A strong player, who has learned these rules by playing them",
    MIXED: "Tables at which each seat has another of those five styles",
}


def setups_of(styles: Sequence[Entrant], rules: Rules, players: int) -> list[Setup]:
    """Return a table of each style, and for the default panel also one that mixes them."""
    setups = [Setup(rules, players, (style,)) for style in styles]
    if is_panel(styles):
        setups.append(Setup(rules, players, tuple(styles), mix=MIXED))
    return setups


def is_panel(styles: Sequence[Entrant]) -> bool:
    """Return whether these are the default styles."""
    return [(s.label, s.target) for s in styles] == [(s.label, s.target) for s in PANEL]
