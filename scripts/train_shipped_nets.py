"""`make nets`: train the shipped nets from nothing, for the player counts given or for all.

Floats add up differently from one processor to another, so elsewhere the nets come out as strong
but not alike. The shipped ones are part of the play version, so these go to build/nets/.
"""

import random
import sys
from pathlib import Path

import numpy as np

from takamatsu.files import write_whole
from takamatsu.learning.training import Trainer
from takamatsu.net.files import About, Net
from takamatsu.net.learning import Learner, random_weights
from takamatsu.pages.progress import Progress
from takamatsu.rules import Rules, load_rules, standard
from takamatsu.work.options import Options

SEED = 1
GAMES = {2: 60_000, 3: 80_000, 4: 400_000, 5: 80_000}
RATE = 0.001
OTHER_BOARDS = 6  # One round in so many is on a made-up board, so that the nets carry over.


def made_up_board(rng: random.Random, players: int) -> Rules:
    """Return two rings that share a room, with a few more doors, and homes and cards at random."""
    colours = standard().colours[: rng.choice([max(4 if players == 2 else players, 3), 5, 5])]
    count = rng.randint(2 * len(colours) + 1, 26)
    rooms = [f"r{number}" for number in range(count)]
    outer = rng.randint(count // 2, count - 2)
    exits = {room: [rooms[(number + 1) % count]] for number, room in enumerate(rooms)}
    exits[rooms[outer]] = [rooms[0]]
    exits[rooms[0]].append(rooms[outer + 1])
    for room in rng.sample(rooms[1:], rng.randint(0, 3)):
        exits[room].append(rng.choice(rooms))
    homes = rng.sample(rooms, 2 * len(colours))
    cards = [card + rng.choice([-1, 0, 0, 0, 1]) or 1 for card in standard().cards.open]
    return load_rules(
        {
            "extends": "standard",
            "replace": ["exits", "homes"],
            "colours": colours,
            "exits": exits,
            "homes": {colour: homes[2 * n : 2 * n + 2] for n, colour in enumerate(colours)},
            "cards": {"open": cards},
            "scoring": {"max_rounds": rng.choice([25, 100, 100, 100])},
        }
    )


def train(players: int) -> Net:
    def board(number: int) -> Rules:
        rng = random.Random(f"{SEED} {number}")
        return standard() if number % OTHER_BOARDS else made_up_board(rng, players)

    options = Options.checked(players=players, games=GAMES[players], seed=SEED)
    about = About(players=players, games=options.games, rules=standard())
    learner = Learner(random_weights(about, np.random.default_rng(SEED)))
    with options.arena() as arena, Progress(options.games) as progress:
        trainer = Trainer(arena, about, options.games, SEED, RATE, boards=board)
        trainer.learn(learner, range(options.games), progress)
    return Net(about, learner.rounded())


if __name__ == "__main__":
    for players in map(int, sys.argv[1:] or GAMES):
        write_whole(Path(f"build/nets/standard-{players}.npz"), train(players).to_bytes())
