from dataclasses import dataclass

from takamatsu import kernel
from takamatsu.engine.layout import Position, Stream, Workspace
from takamatsu.strategies.builtin import BuiltIn, between, moves_at_random


def weight(default: float) -> float:
    return between(-100.0, 100.0, default)


@dataclass(kw_only=True)
class Heuristic(BuiltIn):
    """Weighs a move's points against what it lets the opponents score next."""

    rung = 3

    # In points of the mover's own gain. The defaults are from experiments/tune-heuristic.toml.
    spite: float = weight(2.43)  # against what an opponent takes
    envy: float = weight(0.0974)  # more spite for each point that this opponent is ahead
    caution: float = weight(1.39)  # against the best gain that is left for the next player
    vigilance: float = weight(1.4)  # against the best gains that are left for later players
    secrecy: float = weight(0.62)  # for each hidden card that the mover takes
    boldness: float = weight(0.068)  # for each of the mover's own samurai in the group

    def pick(self, position: Position, rng: Stream, workspace: Workspace) -> int:
        if moves_at_random(self.noise, rng):
            return kernel.random_move(position, rng, workspace)
        colour = kernel.colour(position)
        opponents = kernel.players(position) - 1
        chosen = 0
        best = -1e30
        # If harm only grows, a move can be given up before all of its harm is counted.
        gives_up = self.caution >= 0 and self.vigilance >= 0 and not self.explains
        for index, move in enumerate(kernel.moves(position, workspace, 0)):
            worth = self.boldness * kernel.count(move, colour)
            loss = 0.0
            worth += kernel.gain(position, move)
            scorer = kernel.scorer(position, move)
            if scorer >= 0 and kernel.seat_of(position, scorer) == kernel.seat(position):
                worth += self.secrecy * kernel.hidden_cards(position, move)
            elif scorer >= 0:
                ahead = kernel.marker(position, scorer) - kernel.marker(position, colour)
                loss = (self.spite + self.envy * ahead) * kernel.rival_gain(position, move)
            luck = 1e-6 * kernel.uniform(rng)  # breaks ties
            if gives_up and worth + (luck - loss / opponents) <= best:
                continue  # It cannot be the best even if it does no harm.
            harm = 0.0
            after = kernel.after(position, move, workspace, 0)
            for other in range(kernel.colours(position)):
                if gives_up and worth + (luck - (harm + loss) / opponents) <= best:
                    break  # This move cannot be the best any more.
                if kernel.seat_of(position, other) != kernel.seat(position):
                    care = self.caution if other == kernel.colour(after) else self.vigilance
                    harm += care * kernel.best_gain(after, other, workspace)
            worth += luck - (harm + loss) / opponents
            workspace.values[index] = worth
            if worth > best:
                chosen = move
                best = worth
        return chosen
