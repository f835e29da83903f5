"""The generators behind `random` and `numpy.random` in compiled code, which are numba's own."""

import ctypes

from numba import _helperlib

# The index, the 624 words and the spare Gaussian of `rnd_state_t` in numba's _random.c.
_STATE_BYTES = 4 + 4 * 624 + 4 + 8


def _addresses() -> tuple[int, int]:
    return _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()


def seed(number: int) -> None:
    """Seed both generators of this thread with a number below 2**32."""
    for address in _addresses():
        _helperlib.rnd_seed(address, number)


def get_state() -> list[bytes]:
    return [ctypes.string_at(address, _STATE_BYTES) for address in _addresses()]


def set_state(states: list[bytes]) -> None:
    for address, state in zip(_addresses(), states):
        ctypes.memmove(address, state, _STATE_BYTES)
