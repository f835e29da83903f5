"""`PolicyStrategy` lets a policy that was trained in an environment play as a strategy."""

import numpy as np

from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.layout import POSITION, Array, fields
from takamatsu.engine.loop import SLOT
from takamatsu.envs.steps import Steps
from takamatsu.game.game import View, notation_of, position_of
from takamatsu.game.move import Move
from takamatsu.strategies.base import Strategy


class PolicyStrategy(Strategy):
    """Subclass this and define `act`, to let a trained policy play as a strategy."""

    def act(self, observation: Array, mask: Array) -> int:
        """Return an action that `mask` allows. It may be called several times for one move."""
        raise NotImplementedError(f"{type(self).__name__} needs a method act(observation, mask).")

    def choose(self, view: View) -> Move:
        notation = notation_of(view)
        slots = np.zeros(1, SLOT)
        slots["game"]["position"] = fields(position_of(view), POSITION)
        slots["reply"] = NO_MOVE
        slots["game"]["secrets"]["hidden_points"][0, view.seat] = sum(view.hidden)
        steps = Steps(notation, slots)
        seats = np.array([view.seat])
        while slots["reply"][0] == NO_MOVE:
            observation = steps.observe(seats)[0]
            action = self.act(observation, steps.masks[0].copy())
            steps.take(steps.checked(action))
        return notation.legal_move(position_of(view), int(slots["reply"][0]))
