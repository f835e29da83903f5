"""A CompiledStrategy that collects hidden cards, which no bad card can take away."""

from dataclasses import dataclass

from takamatsu import CompiledStrategy, kernel


@dataclass
class Hoarder(CompiledStrategy):
    appetite: float = 2.0  # what a hidden card is worth beyond its points

    def pick(self, position, rng, workspace):
        opponents = kernel.players(position) - 1
        chosen, best = 0, -1e9
        for move in kernel.moves(position, workspace):
            worth = kernel.gain(position, move) - kernel.rival_gain(position, move) / opponents
            hidden = kernel.hidden_cards(position, move)
            if hidden:
                mine = kernel.seat_of(position, kernel.scorer(position, move)) == kernel.seat(
                    position
                )
                worth += self.appetite * hidden * (1 if mine else -1 / opponents)
            worth += 1e-6 * kernel.uniform(rng)  # breaks ties at random
            if worth > best:
                chosen, best = move, worth
        return chosen
