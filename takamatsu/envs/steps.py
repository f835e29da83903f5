"""Games in slots, as a learner meets them: observations, masks and actions."""

from typing import Any

import numpy as np

from takamatsu.engine.layout import Array, scratch
from takamatsu.envs import kernels
from takamatsu.envs.kernels import DRAFT, NO_ROOM
from takamatsu.envs.layout import action_count, blocks, describe_action
from takamatsu.errors import InputError, quoted
from takamatsu.game.notation import Notation


class Steps:
    """Turns actions into the replies of `slots`. `masks` says what the seats to move may do."""

    def __init__(self, notation: Notation, slots: Array) -> None:
        self.notation, self.slots = notation, slots
        self.width, self.actions = sum(blocks(notation).values()), action_count(notation)
        self._no_drafts = np.array([(NO_ROOM, 0)] * len(slots), DRAFT)
        self.drafts = self._no_drafts.copy()
        self.masks = np.zeros((len(slots), self.actions), bool)

    def observe(self, seats: Array, onlooker: bool = False) -> Array:
        """Return what one seat of each game sees. Update `masks`, unless it is not to move."""
        views = np.zeros((len(self.slots), self.width), np.float32)
        masks = np.zeros_like(self.masks)
        drafts = self._no_drafts if onlooker else self.drafts
        kernels.observe.call(self.slots, drafts, seats, views, masks, scratch.workspace)
        if not onlooker:
            self.masks[:] = masks
        return views

    def drop_drafts(self, places: Array) -> None:
        """Forget the steps that these games have taken towards their next move."""
        self.drafts[places] = self._no_drafts[places]

    def checked(self, given: Any) -> Array:
        """Return an action for each game as an array, or refuse them if one is not allowed."""
        actions, count = np.asarray(given), len(self.slots)
        if actions.dtype.kind not in "iu" or actions.size != count:
            raise InputError(f"{quoted(given)} is no action. Give a whole number for each game.")
        actions = actions.astype(np.int64).reshape(count)
        exists = (actions >= 0) & (actions < self.actions)
        allowed = exists & self.masks[np.arange(count), np.where(exists, actions, 0)]
        if not allowed.all():
            game = int(allowed.argmin())
            action, choices = int(actions[game]), np.flatnonzero(self.masks[game]).tolist()
            meaning = describe_action(self.notation, action) if exists[game] else "no such action"
            where = f" in game {game}" if count > 1 else ""
            fix = f"Pick one of {choices}, as the mask says." if choices else "Call reset first."
            raise InputError(f"Action {action} ({meaning}) is masked{where}. {fix}")
        return actions

    def take(self, actions: Array) -> None:
        """Take a `checked` action in each game."""
        kernels.take_steps.call(self.slots, self.drafts, actions, scratch.workspace)
