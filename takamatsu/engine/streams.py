"""The engine's random number generator: SplitMix64, which is the same on every machine."""

import numpy as np

from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import high_product
from takamatsu.engine.layout import Array, Stream

# Unsigned throughout, since signed overflow is undefined in compiled code.
_STEP, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


@inlined
def _next_word(stream: Stream) -> np.uint64:
    stream.state += _STEP
    word = (stream.state ^ stream.state >> 30) * _FIRST
    word = (word ^ word >> 27) * _SECOND
    return np.uint64(word ^ word >> 31)


@compiled
def open_stream(stream: Stream, key: int, number: int) -> None:
    """Seed `stream` from `key` and `number`. Each pair gives an independent stream."""
    stream.state = np.uint64(key) + np.uint64(number) * _STEP
    stream.state = _next_word(stream)


@inlined
def as_word(number: int, limit: int) -> np.uint64:
    """Return `(number + 0.5) / limit` as a 64-bit fixed-point fraction, for use with `split`."""
    return np.uint64(int((number + 0.5) / limit * 2.0**62)) << np.uint64(2)


@inlined
def split(word: np.uint64, limit: int) -> tuple[int, np.uint64]:
    """Multiply the fraction `word / 2**64` by `limit`, and return the whole and fractional parts.

    The whole part is from 0 to `limit - 1`. The fractional part is in the same form as `word`.
    """
    return high_product(word, limit), word * np.uint64(limit)


@inlined
def below(stream: Stream, limit: int) -> int:
    """Return a random whole number from 0 to `limit - 1`."""
    return high_product(_next_word(stream), limit)


@inlined
def uniform(stream: Stream) -> float:
    """Return a random number from 0 up to, but not including, 1."""
    return below(stream, 1 << 53) / (1 << 53)


@compiled
def shuffle(items: Array, count: int, stream: Stream) -> None:
    """Put the first `count` items in random order."""
    while count > 1:
        other = below(stream, count)
        count -= 1
        items[count], items[other] = items[other], items[count]
