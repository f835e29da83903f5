"""Valid rulesets for the tests: random ones, and one for each extreme of the limits."""

from hypothesis import strategies as st

from takamatsu.rules import load_rules


@st.composite
def random_rules(draw):
    colours = [f"c{number}" for number in range(draw(st.integers(5, 8)))]
    rooms = [f"r{number}" for number in range(draw(st.integers(2 * len(colours), 20)))]
    room, colour = st.sampled_from(rooms), st.sampled_from(colours)
    homes = draw(st.permutations(rooms))
    values = st.lists(st.integers(-6, 9), max_size=8)
    cards = draw(st.tuples(values, values).filter(any))
    split = st.tuples(st.integers(0, 4), st.integers(0, 3)).filter(any)
    floor, target = draw(st.sampled_from(["none", 0, -3])), draw(st.integers(1, 15))
    start = st.integers(-9 if floor == "none" else floor, target - 1)
    positive = [value for value in cards[0] if value > 0]
    steal = draw(st.just([]) | st.lists(st.sampled_from(positive), max_size=2)) if positive else []
    placing = st.dictionaries(room, st.integers(1, 3), min_size=1, max_size=3)
    return load_rules(
        {
            "colours": colours,
            "turn_order": draw(st.just([]) | st.permutations(colours)),
            "in_play": draw(st.just([]) | st.lists(colour, min_size=5, unique=True)),
            "exits": {name: draw(st.lists(room, min_size=1, max_size=2)) for name in rooms},
            "steps": draw(st.dictionaries(room, st.integers(1, 5), max_size=2)),
            "homes": {name: homes[2 * n : 2 * n + 2] for n, name in enumerate(colours)},
            "samurai": {players: draw(split) for players in (2, 3, 4, 5)},
            "extra_samurai": draw(
                st.dictionaries(colour, st.tuples(st.integers(0, 1), st.integers(0, 1)))
            ),
            "with": draw(st.dictionaries(st.integers(2, 5), st.just({"cards": {"row": 2}}))),
            "cards": {
                "row": draw(st.integers(1, 6)),
                "open": cards[0],
                "hidden": cards[1],
                "steal": steal,
            },
            "movement": {
                "escort": draw(st.sampled_from(["must", "may"])),
                "keep_one_from": draw(st.sampled_from([3, 4, 5, "never"])),
            },
            "setup": draw(st.dictionaries(colour, placing, max_size=3)),
            "bonus": draw(st.just({}) | st.dictionaries(room, st.integers(-10, 10))),
            "two_players": {
                "escort_anywhere": draw(st.booleans()),
                "partner_is_opponent": draw(st.booleans()),
            },
            "scoring": {
                "target": target,
                "floor": floor,
                "catch_up": draw(st.sampled_from([0, 0, 1, 3])),
                **draw(
                    st.fixed_dictionaries({"start": st.lists(start, max_size=6)})
                    | st.fixed_dictionaries({"head_start": st.dictionaries(colour, start)})
                ),
                "reveal": draw(st.sampled_from(["at-end", "at-target"])),
                "finish": draw(st.sampled_from(["round", "at-once"])),
                "rounds": draw(st.just("none") | st.integers(1, 12)),
                "max_rounds": draw(st.integers(1, 12)),
                "ties": draw(
                    st.sampled_from(["shared", "earlier-seat", "later-seat", "higher-marker"])
                ),
            },
        }
    )


def ring(rooms, exits=1, colours=5):
    """A whole new board, with the last room among the homes."""
    names = [f"c{number}" for number in range(colours)]
    return {
        "extends": "standard",
        "replace": ["exits", "homes"],
        "colours": names,
        "exits": {f"r{n}": [f"r{(n + 1 + e) % rooms}" for e in range(exits)] for n in range(rooms)},
        "homes": {c: [f"r{rooms - 1 - n}", f"r{n}"] for n, c in enumerate(names)},
    }


def standard_with(**tables):
    return {"extends": "standard", **tables}


ALL_IDEAS = standard_with(
    movement={"escort": "may", "keep_one_from": 4},
    setup={"blue": {"hall": 2, "outer3": 4}},
    bonus={"hall": 1, "outer5": -2},
    cards={"steal": [5]},
    scoring={"catch_up": 1},
)
EXTREMES = {
    "every rule idea": ALL_IDEAS,
    "the largest bonuses and cards": standard_with(
        bonus={"outer2": 10, "outer5": -10, "inner1": -10, "inner2": 10, "inner3": 10},
        cards={"open": [-81, 81], "hidden": [-81] * 5},
        scoring={"catch_up": 10, "floor": "none", "target": 1000},
    ),
    "64 rooms": ring(64),
    "4 exits": ring(16, exits=4),
    "3 colours in 6 rooms": ring(6, colours=3),
    "8 colours": ring(16, colours=8),
    "1 samurai": standard_with(samurai={3: [0, 1]}),
    "9 samurai": standard_with(samurai={3: [9, 0]}),
    "1 card": standard_with(cards={"open": [1], "hidden": []}),
    "128 open cards": standard_with(cards={"open": [-1, 2] * 64, "hidden": []}),
    "128 hidden cards": standard_with(cards={"open": [], "hidden": list(range(-64, 64))}),
    "values of 100": standard_with(cards={"open": [-100, 100], "hidden": [-100, 100, 100]}),
    "row of 1": standard_with(cards={"row": 1}),
    "row of 16": standard_with(cards={"row": 16}),
    "target of 1": standard_with(scoring={"target": 1}),
    "target of 1000": standard_with(scoring={"target": 1000}, cards={"open": [100, 30]}),
    "1 round": standard_with(scoring={"max_rounds": 1}),
    "10000 rounds without a floor": standard_with(
        scoring={"max_rounds": 10_000, "floor": "none"}, cards={"open": [-100]}, samurai={3: [1, 1]}
    ),
    "steps of 1 and 64": standard_with(steps={"hall": 64, "inner1": 1, "outer2": 64}),
    "floor of -1000": standard_with(scoring={"floor": -1000}, cards={"open": [-100]}),
    "start at both ends": standard_with(scoring={"floor": "none", "start": [-1000, 19]}),
}
