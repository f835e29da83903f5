"""Action spaces that sample only legal actions, for tools that pass no mask to `sample`."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from takamatsu.engine.layout import Array


class MaskedDiscrete(Discrete):
    """The action space of one game. By default, `sample` draws from the actions in `allowed`."""

    allowed: Array | None = None
    unused_sample: Any = None  # the last one, until the environment steps

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None:
            mask = self.allowed
        if mask is not None:
            mask = mask.astype(np.int8)
        self.unused_sample = super().sample(mask, probability)
        return self.unused_sample


class MaskedMultiDiscrete(MultiDiscrete):
    """The action space of a vector of games. By default, `sample` draws only from `allowed`."""

    allowed: Array | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None:
            mask = self.allowed
        if not isinstance(mask, np.ndarray):  # Gymnasium's own masks are tuples.
            return super().sample(mask, probability)
        return np.where(mask, self.np_random.random(mask.shape), -1).argmax(axis=1)
