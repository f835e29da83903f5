"""The sums that a net spends its time in, as vector instructions. As loops they are far slower.

They work in integers, which wrap round, so the result does not depend on how wide the
machine's vectors are.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import int64, types
from numba.core import cgutils
from numba.extending import intrinsic

from takamatsu.engine.structs import dtype_of

R = TypeVar("R")

_SHORT, _INT, _WORD, _POINTER = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.PointerType()


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return the arguments, with each array as the address of its first element."""
    return [
        builder.ptrtoint(context.make_array(kind)(context, builder, value).data, _WORD)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, values)
    ]


def _load(builder: Any, address: Any, kind: Any, place: Any, stride: int) -> Any:
    address = builder.add(address, builder.mul(place, _WORD(stride)))
    return builder.load(builder.inttoptr(address, _POINTER), typ=kind, align=2)


def _lanes(numbers: Any) -> Any:
    return ir.Constant(ir.VectorType(_INT, len(numbers)), list(numbers))


@intrinsic  # type: ignore[untyped-decorator]
def add_rows(typing: Any, out: Any, start: Any, matrix: Any, rows: Any, count: Any) -> Any:
    """`out = start + matrix[rows[:count]].sum(axis=0)`, where all arrays are of int16."""
    row = ir.VectorType(_SHORT, out.shape[0])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out, start, matrix, rows, count = _addresses(context, builder, signature, values)
        total = cgutils.alloca_once_value(builder, _load(builder, start, row, _WORD(0), 0))
        with cgutils.for_range(builder, count) as loop:
            number = builder.zext(_load(builder, rows, _SHORT, loop.index, 2), _WORD)
            weights = _load(builder, matrix, row, number, 2 * row.count)
            builder.store(builder.add(builder.load(total), weights), total)
        builder.store(builder.load(total), builder.inttoptr(out, _POINTER), align=2)
        return context.get_dummy_value()

    return types.none(out, start, matrix, rows, int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def multiply(typing: Any, out: Any, vector: Any, pairs: Any) -> Any:
    """`out = vector @ matrix`, from int16 into int32.

    `pairs[i, j]` holds `matrix[2 * i, j]` and `matrix[2 * i + 1, j]`. Most processors multiply
    and add such pairs in one instruction.
    """
    steps, width = vector.shape[0] // 2, out.shape[0]
    sums, row, wide = (
        ir.VectorType(*of) for of in ((_INT, width), (_SHORT, 2 * width), (_INT, 2 * width))
    )

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out, vector, pairs = _addresses(context, builder, signature, values)
        total = cgutils.alloca_once_value(builder, sums(None))
        with cgutils.for_range(builder, _WORD(steps)) as loop:
            two = _load(builder, vector, ir.VectorType(_INT, 1), loop.index, 4)
            spread = builder.bitcast(builder.shuffle_vector(two, two, _lanes([0] * width)), row)
            weights = _load(builder, pairs, row, loop.index, 4 * width)
            products = builder.mul(builder.sext(spread, wide), builder.sext(weights, wide))
            halves = (_lanes(range(first, 2 * width, 2)) for first in (0, 1))
            both = builder.add(*(builder.shuffle_vector(products, products, h) for h in halves))
            builder.store(builder.add(builder.load(total), both), total)
        builder.store(builder.load(total), builder.inttoptr(out, _POINTER), align=4)
        return context.get_dummy_value()

    return types.none(out, vector, pairs), generate


def local_record(record: type[R]) -> Callable[[], R]:
    """Make a function for kernels that gives an unfilled record on the caller's stack."""
    kind = numba.from_dtype(dtype_of(record))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        memory = cgutils.alloca_once(builder, context.get_data_type(kind))
        memory.align = 64
        return memory

    return intrinsic(lambda typing: (kind(), generate))
