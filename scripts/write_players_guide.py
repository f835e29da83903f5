"""Write reports/strategy/README.md. Every figure in it is measured here."""

import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

import takamatsu
from takamatsu.pages.blocks import Code, Heading, Table, Text
from takamatsu.pages.documents import write_page
from takamatsu.pages.words import share
from takamatsu.rules import notice, standard
from takamatsu.stats.intervals import INTERVAL

PROJECT = Path(__file__).parent.parent
BOT = PROJECT / "strategies/by_the_book.py"
HELPER = "cares=[0, 1], when_hopeless=True"
RULES = {  # by the number that strategies/rule_breaker.py gives each
    1: ("Look past the points on offer", "always takes the most points"),
    2: ("A bad card can be worth taking", "never takes one if it can help it"),
    3: ("Do not hand over good cards lightly", "hands over every one"),
    4: ("But hand one over when it buys you something", "never does"),
    5: ("Escort rivals onto bad cards", "never does"),
    6: ("Take four points or more when you can", "leaves them"),
    7: ("Use large groups too", "always moves the smallest group"),
}


def rules_of_thumb():
    with tempfile.TemporaryDirectory() as folder:
        study = PROJECT / "experiments/rules-of-thumb.toml"
        command = [sys.executable, "-m", "takamatsu", "experiment", study, "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rates = pd.read_csv(Path(folder, "results.csv")).set_index("breaker.rule")
    rates = rates[["estimate", "low", "high"]]
    yield Heading("Rules of thumb")
    yield Text(
        "neural is a strong computer player. Each rule is priced by making it break that rule, and "
        f"nothing else, at a table of three that do not. "
        f"Breaking none, it wins {share(*rates.loc[0])}. The costliest come first."
    )
    order = rates.drop(0).sort_values("estimate").index
    doubt = (rates.high >= rates.low[0]).map({True: ", which is no sure loss", False: ""})
    rows = [[*RULES[rule], share(*rates.loc[rule]) + doubt[rule]] for rule in order]
    yield Table(["Rule", "The breaker", "It wins"], rows, names=2)


def openings(deals=2000):
    neural = takamatsu.strategy("neural")
    best = defaultdict(Counter)
    for seed in range(deals):
        view = takamatsu.Game(seed=seed).view()
        best[view.colour][neural.choose(view)] += 1
    yield Heading("Openings")
    yield Text(f"The first move of the game as neural plays it, over {deals:,} deals.")
    rows = [
        [colour, *(f"{move} ({n / moves.total():.0%})" for move, n in moves.most_common(2))]
        for colour, moves in sorted(best.items())
    ]
    yield Table(["Colour", "Most often", "Next"], rows, names=3)


def conflict(games=3000):
    def wins(*table):
        field = {str(seat): f"neural({arguments})" for seat, arguments in enumerate(table)}
        return takamatsu.tournament(field, games=games, seed=1, in_order=True).games

    def rate(rows, *seats):
        joint = rows[rows.strategy.isin(map(str, seats))].groupby(["deal", "game"]).win.sum()
        return share(*takamatsu.estimate(joint.reset_index(), "win")[INTERVAL].iloc[0])

    pact = "cares=[1, 0, 1]"
    against = "cares=[1, -1, 0, -1]"
    friendly = wins("cares=[1, 1]", "", "", "")
    helping = wins(HELPER, "", "", "")
    yield Heading("Friends and pacts")
    yield Text(
        "Do not help a rival who does not help you. A player who values the next one's chance "
        f"like its own wins {rate(friendly, 0)}, and that player {rate(friendly, 1)}."
    )
    yield Text(
        f"Help costs little once your own chance is under 5%. Such a helper wins "
        f"{rate(helping, 0)}, and its friend {rate(helping, 1)}."
    )
    yield Text(
        "Answer a pact with a pact. Two players across the table who play for each other win "
        f"{rate(wins(pact, '', pact, ''), 0, 2)} between them. If each of the others works against "
        f"them, they win {rate(wins(pact, against, pact, against), 0, 2)}, and if those two make "
        f"their own pact, {rate(wins(pact, pact, pact, pact), 0, 2)}."
    )
    yield Text("The balance report says what a lead is worth, for any ruleset.")


def the_bot():
    field = {"bot": BOT} | {f"heuristic {number}": "heuristic" for number in (1, 2, 3)}
    standings = takamatsu.tournament(field, games=2000, seed=1).standings.set_index("name")
    rate = share(*standings.loc["bot", ["win_rate", "low", "high"]])
    yield Heading("A bot that follows the guide")
    yield Text(f"Against three heuristic players it wins {rate}, where 25% is an equal share.")
    yield Code(BOT.read_text(encoding="utf-8"))


about = Text(f"For four players. Brackets hold 95% intervals. {notice(standard())}")
blocks = [about, *rules_of_thumb(), *openings(), *conflict(), *the_bot()]
write_page(PROJECT / "reports/strategy/README.md", "How to play Takamatsu well", blocks)
