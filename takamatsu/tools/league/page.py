"""A league's standings, for the terminal and for the page that is published."""

from collections.abc import Iterator

from takamatsu.pages.blocks import Block, Code, Heading, Text
from takamatsu.pages.words import counted
from takamatsu.tools.league.result import LeagueStandings
from takamatsu.tools.tournament import summary


def overview(league: LeagueStandings) -> Iterator[Block]:
    yield Text(
        f"{counted(league.games, 'game')} among the current entrants, {league.players} players, "
        f"{league.rules} rules, seed {league.seed}. {league.notice}"
    )
    yield from summary.standings(league.strategies, league.players)
    if league.strategies:
        yield Text("Entrants may have met different opponents. Only the rating allows for that.")
    yield from summary.thinking(league.thinking)
    if league.failures or league.left_out:
        yield Heading("Failures")
    yield from summary.forfeits(league.failures)
    for row in league.failures:
        if row["command"]:
            yield Text(f"To repeat the first {row['cause']} of {row['name']}:")
            yield Code(row["command"])
    yield from summary.left_out(league.left_out)


def page(league: LeagueStandings) -> Iterator[Block]:
    from takamatsu.tools.tournament.page import matchups_chart, ratings_chart

    yield from overview(league)
    if league.strategies:
        yield Heading("Charts")
        yield ratings_chart(league.strategies)
        yield matchups_chart(league.matchups, [row["name"] for row in league.strategies])
