"""Seeding, saving and restoring `random`, `numpy.random`, and numba's own versions of the two."""

import ctypes
import random
from typing import Any

import numpy as np
from numba import _helperlib

_TWISTER_BYTES = 4 * 625  # its words, and its index among them

State = tuple[Any, Any, list[bytes]]


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number % 2**32)
    _seed_numba(number % 2**32)


def get_state() -> State:
    return random.getstate(), np.random.get_state(legacy=False), _get_numba_state()


def set_state(state: State) -> None:
    python, numpy, numba = state
    random.setstate(python)
    np.random.set_state(numpy)
    _set_numba_state(numba)


def snapshot() -> object:
    """Return a value that changes whenever a global generator is used or seeded.

    It takes a tenth of the time of `get_state`.
    """
    numpy = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if isinstance(numpy, np.random.MT19937):
        words = ctypes.string_at(numpy.ctypes.state_address, _TWISTER_BYTES)
    else:
        words = repr(numpy.state).encode()
    return random.getstate(), words, _get_numba_state()


# numba's generators


# The index, the 624 words and the spare Gaussian of `rnd_state_t` in numba's _random.c.
_STATE_BYTES = 4 + 4 * 624 + 4 + 8


def _addresses() -> tuple[int, int]:
    return _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()


def _seed_numba(number: int) -> None:
    """Seed both of numba's generators in this thread with a number below 2**32."""
    for address in _addresses():
        _helperlib.rnd_seed(address, number)


def _get_numba_state() -> list[bytes]:
    return [ctypes.string_at(address, _STATE_BYTES) for address in _addresses()]


def _set_numba_state(states: list[bytes]) -> None:
    for address, state in zip(_addresses(), states):
        ctypes.memmove(address, state, _STATE_BYTES)
