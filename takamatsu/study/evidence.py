"""From the tallies of a balance study to the document that `--json` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from takamatsu.analysis.fairness import TOPICS
from takamatsu.analysis.measures import measure_table
from takamatsu.analysis.sums import Tally, difference, shares
from takamatsu.render.data import as_json
from takamatsu.rules import Rules
from takamatsu.rules.loading import notice, title
from takamatsu.run.options import Options
from takamatsu.study.findings import SelfPlay, find, place_names


def balance_document(
    chosen: Options, rulesets: Sequence[Rules], tallies: Mapping[tuple[Any, ...], Tally]
) -> dict[str, Any]:
    rules = rulesets[0]
    cells = [
        SelfPlay(key[1], key[2], t) for key, t in tallies.items() if key[::3] == ("self-play", 0)
    ]
    evidence: dict[str, list[dict[str, Any]]] = {
        k: [] for k in ("measures", "palace", "differences")
    }
    for cell in cells:
        where = {"players": cell.players, "strategy": cell.strategy}
        sides = [_figures(tallies, cell, side, ruleset) for side, ruleset in enumerate(rulesets)]
        evidence["measures"] += [
            {**where, "measure": row.pop("name"), **row}
            for row in _records(sides[0])
            if row.pop("topic") == "measure"
        ]
        if len(sides) == 2:
            both = difference(*sides).assign(value=sides[0].estimate, versus=sides[1].estimate)
            evidence["differences"] += [where | row for row in _records(both)]
        logged = tallies["play", cell.players, cell.strategy, 0]
        evidence["palace"] += [
            {
                **where,
                "room": room,
                "arrivals": arrivals / logged["games"],
                "cards": cards / logged["games"],
            }
            for room, arrivals, cards in zip(rules.rooms, logged["arrivals"], logged["cards"])
        ]
    for purpose, subject in (
        ("ladder", "strategy"),
        ("search", "simulations"),
        ("dominance", "strategy"),
    ):
        evidence[purpose] = [
            {
                "players": key[1],
                subject: key[2],
                "table": key[3],
                **shares(tally["wins"]).iloc[0, :3],
            }
            for key, tally in tallies.items()
            if key[0] == purpose
        ]
    document: dict[str, Any] = as_json(
        {
            "rules": title(rules),
            "versus": title(rulesets[1]) if rulesets[1:] else None,
            "notice": notice(rules),
            "seed": chosen.seed,
            "tolerance": chosen.tolerance,
            "games": sum(tally["games"] for tally in tallies.values()),
            "forfeits": sum(tally["forfeits"] for tally in tallies.values()),
            "findings": find(cells, rules, chosen.tolerance),
            **evidence,
            "uninvadable": _uninvadable(evidence["dominance"]),
        }
    )
    return document


def _figures(
    tallies: Mapping[tuple[Any, ...], Tally], cell: SelfPlay, side: int, rules: Rules
) -> pd.DataFrame:
    """All figures of one cell under one ruleset, by topic and name."""
    tables = {}
    for topic in TOPICS:
        rates = shares(tallies["self-play", cell.players, cell.strategy, side][f"{topic} wins"])
        tables[topic] = rates.set_axis(place_names(topic, rules, rates.index))
    tables["measure"] = measure_table(tallies["play", cell.players, cell.strategy, side])
    return pd.concat(tables, names=["topic", "name"]).drop(columns="count")


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return list(table.reset_index().to_dict("records"))


def _uninvadable(dominance: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The tables at which every other style, alone, surely wins less than its share."""
    holds: dict[tuple[int, str], bool] = {}
    for row in dominance:
        table = row["players"], row["table"]
        holds[table] = holds.get(table, True) and row["high"] < 1 / row["players"]
    return [{"players": players, "strategy": name} for (players, name), yes in holds.items() if yes]
