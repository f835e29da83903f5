"""From played games to training examples: positions, each with the chances that it should get.

The target is that of TD(λ): a blend of what the net said of the later positions of the game and
of how the game ended, in which each step further counts λ times as much.

A net learns fastest from the positions after every seat's moves. But the other seats do not know
this one's hidden cards, so it then puts a seat's own chance up to ten points too low when that seat
is ahead. So `own_share` of a target comes from the same seat's later moves alone. Those targets
are noisier: with nothing else, the net plays worse.
"""

from typing import NamedTuple

import numpy as np
from numba import float64, int64

from takamatsu.engine.groups import MOVE_BITS
from takamatsu.engine.jit.compiler import array_of, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import LEVELS, WORKSPACE, Array, Workspace
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import deal, play, play_in_public
from takamatsu.engine.winners import winners_of
from takamatsu.net.inference import chance_of, chances_from_sums
from takamatsu.net.inputs import all_inputs
from takamatsu.net.layout import add_rows, net_at, new_rating


class Examples(NamedTuple):
    """The inputs that are on in position `i` are `inputs[starts[i] : starts[i + 1]]`.

    Seats count from the one to move.
    """

    inputs: Array
    starts: Array
    chances: Array  # as the net gave them
    targets: Array
    outcomes: Array


_FLOATS = array_of("f4", 2)


@entry(
    *(int64, int64, int64, float64, float64, array_of(FIXTURE), array_of("i8", 2)),
    *(array_of("i2"), array_of("i8"), _FLOATS, _FLOATS, _FLOATS, array_of("i8"), WORKSPACE),
)
def fill_examples(
    address: int,
    components: int,
    key: int,
    decay: float,
    own_share: float,
    fixtures: Records[Fixture],
    log: Array,
    inputs: Array,
    starts: Array,
    chances: Array,
    targets: Array,
    outcomes: Array,
    seats: Array,
    workspace: Workspace,
) -> int:
    """Play the games again, and make an example of each move of entrant 0. Return how many."""
    net, work, game, count = net_at(address), new_rating(), workspace.games[LEVELS], 0
    players = components_at(components).players
    own = np.empty(players)  # targets from one seat's moves alone, by the seat that follows it
    for row in range(len(fixtures)):
        deal(game, components, key, fixtures[row].deal, 0, 0)
        first = count
        for number in range(fixtures[row].moves):
            move = log[row, number] & MOVE_BITS
            overwrite(work.after, game.position)
            play_in_public(work.after, move)
            if fixtures[row].entrants[game.position.seat] == 0 and not work.after.over:
                on = all_inputs(net, work, game.position)
                add_rows(work.sums, net.first_bias, net.first, work.on, on)
                chances_from_sums(net, work)
                for place in range(on):
                    inputs[starts[count] + place] = work.on[place]
                starts[count + 1], seats[count] = starts[count] + on, work.after.seat
                for place in range(players):
                    chances[count, place] = chance_of(work, (seats[count] + place) % players)
                count += 1
            play(game, move)
        winners, shared = winners_of(game)
        for seat in range(players):
            outcome = (winners >> seat & 1) / shared
            of_all, own[:] = outcome, outcome
            for example in range(count - 1, first - 1, -1):
                follower = seats[example]
                place = (seat - follower) % players
                targets[example, place] = of_all + own_share * (own[follower] - of_all)
                outcomes[example, place], said = outcome, chances[example, place]
                of_all = said + decay * (of_all - said)
                own[follower] = said + decay**players * (own[follower] - said)
    return count


def join(parts: list[Examples]) -> Examples:
    """Return the examples of all parts, in order."""
    inputs, starts, *rest = zip(*parts)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return Examples(np.concatenate(inputs), lengths.cumsum(), *map(np.concatenate, rest))
