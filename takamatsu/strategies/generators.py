"""The global random generators: `random`, `numpy.random`, and numba's versions of the two."""

import ctypes
import random
from typing import Any

import numpy as np

from takamatsu.engine.jit import generators as compiled

_TWISTER_BYTES = 4 * 625  # its words, and its place among them

State = tuple[Any, Any, list[bytes]]


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number % 2**32)
    compiled.seed(number % 2**32)


def get_state() -> State:
    return random.getstate(), np.random.get_state(legacy=False), compiled.get_state()


def set_state(state: State) -> None:
    python, numpy, numba = state
    random.setstate(python)
    np.random.set_state(numpy)
    compiled.set_state(numba)


def snapshot() -> object:
    """Return a value that changes with any draw or seeding, in a tenth of `get_state`'s time."""
    numpy = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if isinstance(numpy, np.random.MT19937):
        words = ctypes.string_at(numpy.ctypes.state_address, _TWISTER_BYTES)
    else:
        words = repr(numpy.state).encode()
    return random.getstate(), words, compiled.get_state()
