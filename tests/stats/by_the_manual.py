"""Each table of a run in plain pandas, written from the manual's definitions alone.

This is to the statistics what `referee.py` is to the engine. It is slow and literal, and uses
nothing of the package. Each function returns a frame that is indexed by the table's keys.
"""

import numpy as np
import pandas as pd
from scipy import optimize, stats


def plain(rows):
    """Return the rows with text in place of categories, which would add empty groups."""
    categories = rows.select_dtypes("category").columns
    return rows.astype(dict.fromkeys(categories, object))


def variance_by_deal(rows, column):
    deals = rows.groupby("deal")[column].agg(x="sum", n="size")
    residuals = deals.x - rows[column].mean() * deals.n
    return len(deals) / max(len(deals) - 1, 1) * (residuals**2).sum() / deals.n.sum() ** 2


def share(rows, column):
    """Return a mean with Wilson's interval, whose ends solve the score test's equation."""
    deals = rows.deal.nunique()
    part = rows[column].mean()
    variance = variance_by_deal(rows, column)
    if deals > 1 and variance > 1e-14:
        size = part * (1 - part) / variance
        quantile = stats.t.ppf(0.975, deals - 1)
    else:
        size = deals
        quantile = stats.norm.ppf(0.975)
    k = quantile**2 / size
    low, high = np.sort(np.roots([1 + k, -2 * part - k, part**2]).real)
    return [part, low, high]


def mean(rows, column):
    """Return a mean with Student's interval. Deals that are all alike leave its ends open."""
    deals = rows.deal.nunique()
    variance = variance_by_deal(rows, column)
    has_spread = deals > 1 and variance > 1e-14
    half = stats.t.ppf(0.975, deals - 1) * variance**0.5 if has_spread else np.nan
    return [rows[column].mean() + side * half for side in (0, -1, 1)]


def table(rows, keys, columns, figures):
    groups = {key: figures(group) for key, group in rows.groupby(keys)}
    return pd.DataFrame.from_dict(groups, orient="index", columns=columns)


RESULTS = ["win_rate", "low", "high", "mean_score", "score_low", "score_high"]


def standings(games):
    def figures(rows):
        by_game = rows.groupby(["deal", "game"], as_index=False).win.sum()
        won = share(by_game, "win")
        ends = [end * len(by_game) / len(rows) for end in won[1:]]
        return [rows.win.mean(), *ends, *mean(rows, "score"), *won, len(by_game)]

    columns = [*RESULTS, "game_share", "game_share_low", "game_share_high", "games"]
    return table(games, "strategy", columns, figures)


def places(games, key):
    """Return the figures by "seat" or by "colour"."""
    spoiled = games.groupby(["deal", "lineup"]).forfeit.transform("count") > 0
    rows = games[~spoiled]
    if key == "colour":
        rows = rows.assign(colour=[held.split("+") for held in rows.colour]).explode("colour")
    return table(rows, key, RESULTS, lambda rows: [*share(rows, "win"), *mean(rows, "score")])


def meetings(games):
    pairs = games.merge(games[["game", "strategy", "rank"]], on="game", suffixes=("", "_other"))
    pairs = pairs[pairs.strategy != pairs.strategy_other]
    is_level = pairs["rank"] == pairs.rank_other
    return pairs.assign(above=(pairs["rank"] < pairs.rank_other) + is_level / 2)


def matchups(games):
    keys, columns = ["strategy", "strategy_other"], ["above", "low", "high", "meetings"]
    return table(meetings(games), keys, columns, lambda rows: [*share(rows, "above"), len(rows)])


def ratings(games, labels):
    """Return the Bradley-Terry ratings of the most likelihood, with the made-up draws."""
    wins = meetings(games).groupby(["strategy", "strategy_other"]).above.sum()
    wins = wins.unstack().reindex(index=labels, columns=labels).fillna(0).to_numpy()
    wins = wins + (1 - np.eye(len(labels))) / 2 / max(len(labels) - 1, 1)

    def loss(strengths):
        surprise = np.logaddexp(0, strengths[None] - strengths[:, None])
        return (wins * surprise).sum() + strengths.mean() ** 2

    strengths = optimize.minimize(loss, np.zeros(len(labels)), jac="3-point", tol=1e-9).x
    rating = 1500 + 400 / np.log(10) * (strengths - strengths.mean())
    return pd.DataFrame({"rating": rating}, index=labels).loc[games.strategy.unique()]


def order_effects(games):
    previous = games.groupby("game").strategy.transform(lambda seats: np.roll(seats, 1))
    found = {}
    for opponent, own in games.groupby("strategy"):
        at_its_table = games[games.game.isin(own.game) & (games.strategy != opponent)]
        for name, rows in at_its_table.groupby("strategy"):
            follows = previous[rows.index] == opponent
            if follows.any() and not follows.all():
                effect = rows.win[follows].mean() - rows.win[~follows].mean()
                found[name, opponent] = [*share(rows[follows], "win"), effect]
    columns = ["win_rate", "low", "high", "effect"]
    return pd.DataFrame.from_dict(found, orient="index", columns=columns)


def forfeits(games):
    return table(games, ["strategy", "forfeit"], ["seats"], lambda rows: [len(rows)])


def with_movers(moves, games):
    """Return the moves with the mover's entrant, and the seat of whoever took cards."""
    holders = games.assign(scorer=games.colour.str.split("+")).explode("scorer")
    holders = holders[["game", "scorer", "seat"]].rename(columns={"seat": "scorer_seat"})
    moves = moves.astype({"scorer": object}).merge(holders, how="left")
    return moves.merge(games[["game", "seat", "strategy", "forfeit", "forfeit_move"]])


def profiles(moves, games):
    moves = with_movers(moves, games)
    moves["points"] = moves.open_points + moves.hidden_points
    found = {}
    for name, seats in games[games.forfeit.isna()].groupby("strategy"):
        made = moves.merge(seats[["game", "seat"]])
        taken = moves.merge(seats[["game", "seat"]].rename(columns={"seat": "scorer_seat"}))
        for_itself = made[made.scorer_seat == made.seat]
        for_others = made[made.scorer.notna() & (made.scorer_seat != made.seat)]
        bonus = made.bonus_points.sum() if "bonus_points" in made else 0
        found[name] = {
            "group_size": made["size"].mean(),
            "points_taken": (for_itself.points.sum() + bonus) / len(seats),
            "points_handed": for_others.points[for_others.points > 0].sum() / len(seats),
            "bad_cards_forced": for_others.bad_cards.sum() / len(seats),
            "hidden_cards": taken.hidden_cards.sum() / len(seats),
        }
    return pd.DataFrame.from_dict(found, orient="index")


def moves_made(moves, games):
    moves = with_movers(moves, games)
    own = moves[~(moves.move >= moves.forfeit_move)]
    return own.groupby("strategy").size().to_frame("moves")
