"""Write reports/strategy/README.md. Every figure in it is measured here."""

import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import takamatsu
from takamatsu.pages.blocks import Code, Heading, Table, Text
from takamatsu.pages.documents import write_page
from takamatsu.pages.words import share
from takamatsu.rules import notice, standard

PROJECT = Path(__file__).parent.parent
BOT = PROJECT / "strategies/by_the_book.py"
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
    neural, best = takamatsu.strategy("neural"), defaultdict(Counter)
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


def leads(games=2000):
    run = takamatsu.tournament(["neural"], games=4 * games, seed=1, keep_moves=True)
    seats = run.games.query("game % 4 == 0")  # The other rotations of a deal repeat it.
    moves = run.moves.query("game % 4 == 0")
    taken = moves.assign(points=moves.open_points + moves.hidden_points, colour=moves.scorer)
    taken = taken.merge(
        seats[["game", "colour", "seat"]], on=["game", "colour"], suffixes=("_", "")
    )
    gained = taken.pivot_table("points", ["game", "round"], "seat", "sum", fill_value=0)
    totals = gained.groupby("game").cumsum()
    ranked, leader = np.sort(totals.to_numpy(), axis=1), totals.to_numpy().argmax(axis=1)
    wins = seats.set_index(["game", "seat"]).win
    table = pd.DataFrame(
        {
            "won": wins.loc[list(zip(totals.index.get_level_values("game"), leader))].to_numpy(),
            "lead": pd.cut(
                ranked[:, -1] - ranked[:, -2],
                [0, 2, 5, 99],
                labels=["1 or 2", "3 to 5", "6 or more"],
            ),
            "stage": pd.cut(
                ranked[:, -1], [0, 9, 16, 22], labels=["Under 10", "10 to 16", "17 to 22"]
            ),
        }
    ).pivot_table("won", "stage", "lead", observed=True)
    yield Heading("What a lead is worth")
    yield Text(
        "How often the leader goes on to win, by its score with hidden cards and its lead over the "
        f"second, after each round with a card in {games:,} games among neural players."
    )
    rows = [[stage, *(f"{rate:.0%}" for rate in row)] for stage, row in table.iterrows()]
    yield Table(["The leader's score", *(f"{lead} ahead" for lead in table.columns)], rows)


def the_bot():
    field = {"bot": BOT} | {f"heuristic {number}": "heuristic" for number in (1, 2, 3)}
    standings = takamatsu.tournament(field, games=2000, seed=1).standings.set_index("name")
    rate = share(*standings.loc["bot", ["win_rate", "low", "high"]])
    yield Heading("A bot that follows the guide")
    yield Text(f"Against three heuristic players it wins {rate}, where 25% is an equal share.")
    yield Code(BOT.read_text(encoding="utf-8"))


about = Text(f"For four players. Brackets hold 95% intervals. {notice(standard())}")
blocks = [about, *rules_of_thumb(), *openings(), *leads(), *the_bot()]
write_page(PROJECT / "reports/strategy/README.md", "How to play Takamatsu well", blocks)
