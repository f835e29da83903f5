"""The global random generators, `random` and `numpy.random`, which are seeded for each game."""

import ctypes
import pickle
import random

import numpy as np

from takamatsu.seeds import derive

_TWISTER_BYTES = 4 * 625  # its words, and its place among them


class Generators:
    """Those of this process."""

    def seed(self, key: int, *occasion: object) -> None:
        set_state(derive(key, *occasion))


def set_state(state: int | bytes) -> None:
    """Set both generators to a seed, or to what `get_state` returned."""
    if isinstance(state, int):
        random.seed(state)
        np.random.seed(state % 2**32)
    else:
        python, numpy = pickle.loads(state)
        random.setstate(python)
        np.random.set_state(numpy)


def get_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state(legacy=False)))


def snapshot() -> object:
    """Return what changes with any draw or seeding. It takes a tenth as long as `get_state`."""
    numpy = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if not isinstance(numpy, np.random.MT19937):
        return get_state()
    return random.getstate(), ctypes.string_at(numpy.ctypes.state_address, _TWISTER_BYTES)
