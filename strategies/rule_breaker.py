"""`neural`, made to break one rule of the player's guide whenever it can."""

from dataclasses import dataclass

from takamatsu import CompiledStrategy, kernel


@dataclass
class RuleBreaker(CompiledStrategy):
    rule: int = 0  # as the guide's script numbers them; 0 breaks none

    def pick(self, position, rng, workspace):
        chosen, best = 0, -1e9
        for move in kernel.moves(position, workspace):
            gain, rival_gain = kernel.gain(position, move), kernel.rival_gain(position, move)
            urges = (
                0.0,
                gain,  # always take the most points
                -1.0 * (gain < 0),  # never take a bad card
                1.0 * (rival_gain > 0),  # hand over every good card
                -1.0 * (rival_gain > 0),  # never hand one over
                -1.0 * (rival_gain < 0),  # never give a rival a bad card
                -1.0 * (gain >= 4),  # leave the big cards
                -1.0 * kernel.size(move),  # always move the smallest group
            )
            worth = 100 * urges[self.rule] + kernel.chances(position, move)[kernel.seat(position)]
            if worth > best:
                chosen, best = move, worth
        return chosen
