"""A hash table from ints to Python objects, from which a kernel can fill a Python list.

It hands a plain `Strategy` its `Move` objects. With a dict lookup for each legal move instead, a
simple strategy's turn takes about 40% longer.
"""

import numpy as np
from numba import int32, int64, types

from takamatsu.engine.jit.compiler import array_of, entry, inlined
from takamatsu.engine.jit.instructions import prefetch
from takamatsu.engine.layout import Array

_BITS = 19
CAPACITY = 360_000  # About two thirds of the rows: a fuller table would be slow.
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_CACHE_LINE = 64
_append = types.ExternalFunction("PyList_Append", int32(int64, int64))

TABLE = array_of("i8", 2)
"""A hash table. Each row is a number and the address of its object, or is empty."""


class ObjectTable:
    def __init__(self) -> None:
        self.rows = np.zeros((1 << _BITS, 2), np.int64)
        self._kept: list[object] = []  # so that no address in the table outlives its object

    def put(self, number: int, thing: object) -> None:
        """Store `thing` under `number`. The table has room for `CAPACITY` objects."""
        self._kept.append(thing)
        _store.call(self.rows, number, id(thing))


@inlined
def _first_row_for(number: int) -> int:
    return int(np.int64(np.uint64(number) * _GOLDEN_RATIO >> np.uint64(64 - _BITS)))


@inlined
def _row_for(table: Array, number: int) -> int:
    row = _first_row_for(number)
    while table[row, 1] and table[row, 0] != number:
        row = (row + 1) % (1 << _BITS)
    return int(row)


@entry(TABLE, int64, int64, _nrt=False)
def _store(table: Array, number: int, address: int) -> None:
    row = _row_for(table, number)
    table[row, 0] = number
    table[row, 1] = address


@inlined
def append_objects(target: int, table: Array, numbers: Array, count: int) -> None:
    """Look up `numbers[:count]` in the hash table, and append the objects found to a Python list.

    `target` is the list's `id`. This stops at the first number that is not in `table`. The caller
    must hold the GIL.
    """
    # Neither the table nor the objects fit in the processor's cache, so prefetch them all first.
    for index in range(count):
        prefetch(table.ctypes.data + _first_row_for(numbers[index]) * table.strides[0])
    for index in range(count):
        address = table[_row_for(table, numbers[index]), 1]
        prefetch(address)
        prefetch(address + _CACHE_LINE)
    for index in range(count):
        address = table[_row_for(table, numbers[index]), 1]
        if not address:
            return
        _append(target, address)
