"""The net's inner loops as SIMD instructions, which are far quicker than numba's own loops.

Each lane is added in the order of the rows, and integers wrap round, so the result does not depend
on how wide the machine's vectors are.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import int64, types
from numba.core import cgutils
from numba.extending import intrinsic

from takamatsu.engine.layout import dtype_of

R = TypeVar("R")

_SHORT = ir.IntType(16)
_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_POINTER = ir.PointerType()


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return the arguments, with each array as the address of its first element."""
    return [
        builder.ptrtoint(context.make_array(kind)(context, builder, value).data, _WORD)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, values)
    ]


def _load(builder: Any, address: Any, kind: Any, index: Any, stride: int) -> Any:
    address = builder.add(address, builder.mul(index, _WORD(stride)))
    return builder.load(builder.inttoptr(address, _POINTER), typ=kind, align=2)


def _lanes(numbers: Any) -> Any:
    return ir.Constant(ir.VectorType(_INT, len(numbers)), list(numbers))


def sum_of_rows(width: int, operation: str) -> Any:
    """Return an intrinsic `f(out, start, matrix, rows, count)` that sums rows of `width` numbers.

    With the LLVM operation "add", it sets `out = start + matrix[rows[:count]].sum(axis=0)`. "sub"
    subtracts. Those are for int16, and "fadd" is for float32. `rows` is always of int16.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = context.get_data_type(signature.args[0].dtype)
        row = ir.VectorType(number, width)
        stride = width * context.get_abi_sizeof(number)
        out, start, matrix, rows, count = _addresses(context, builder, signature, values)
        total = cgutils.alloca_once_value(builder, _load(builder, start, row, _WORD(0), 0))
        with cgutils.for_range(builder, count) as loop:
            index = builder.zext(_load(builder, rows, _SHORT, loop.index, 2), _WORD)
            weights = _load(builder, matrix, row, index, stride)
            builder.store(getattr(builder, operation)(builder.load(total), weights), total)
        builder.store(builder.load(total), builder.inttoptr(out, _POINTER), align=2)
        return context.get_dummy_value()

    def typed(typing: Any, out: Any, start: Any, matrix: Any, rows: Any, count: Any) -> Any:
        return types.none(out, start, matrix, rows, int64), generate

    return intrinsic(typed)


@intrinsic  # type: ignore[untyped-decorator]
def dense_layer(typing: Any, out: Any, vector: Any, pairs: Any, bias: Any) -> Any:
    """Compute a ReLU layer from 128 int16 inputs: `out = max((vector @ matrix >> 10) + bias, 0)`.

    `pairs[i, j]` holds `matrix[2 * i, j]` and `matrix[2 * i + 1, j]`. Most processors multiply
    and add such pairs in one instruction. Pairs of the vector that are 0 are skipped.
    """
    steps = vector.shape[0] // 2
    width = out.shape[0]
    sums, row, wide = (
        ir.VectorType(*of) for of in ((_INT, width), (_SHORT, 2 * width), (_INT, 2 * width))
    )

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out, vector, pairs, bias = _addresses(context, builder, signature, values)
        total = cgutils.alloca_once_value(builder, sums(None))
        both_halves = _load(builder, vector, ir.VectorType(_INT, steps), _WORD(0), 0)
        nonzero = builder.icmp_unsigned("!=", both_halves, both_halves.type(None))
        left = cgutils.alloca_once_value(builder, builder.bitcast(nonzero, _WORD))
        with cgutils.for_range(builder, builder.ctpop(builder.load(left))):
            bits = builder.load(left)
            index = builder.cttz(bits, ir.IntType(1)(1))
            builder.store(builder.and_(bits, builder.sub(bits, _WORD(1))), left)
            two = _load(builder, vector, ir.VectorType(_INT, 1), index, 4)
            spread = builder.bitcast(builder.shuffle_vector(two, two, _lanes([0] * width)), row)
            weights = _load(builder, pairs, row, index, 4 * width)
            products = builder.mul(builder.sext(spread, wide), builder.sext(weights, wide))
            halves = (_lanes(range(first, 2 * width, 2)) for first in (0, 1))
            both = builder.add(*(builder.shuffle_vector(products, products, h) for h in halves))
            builder.store(builder.add(builder.load(total), both), total)
        scaled = builder.ashr(builder.load(total), _lanes([10] * width))
        biased = builder.add(scaled, _load(builder, bias, sums, _WORD(0), 0))
        active = builder.select(builder.icmp_signed(">", biased, sums(None)), biased, sums(None))
        builder.store(active, builder.inttoptr(out, _POINTER), align=4)
        return context.get_dummy_value()

    return types.none(out, vector, pairs, bias), generate


@intrinsic  # type: ignore[untyped-decorator]
def dot(typing: Any, vector: Any, other: Any) -> Any:
    """Return `vector @ other`, all in int32."""
    lanes = ir.VectorType(_INT, vector.shape[0])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, signature, values)
        products = builder.mul(*(_load(builder, at, lanes, _WORD(0), 0) for at in addresses))
        name = f"llvm.vector.reduce.add.v{lanes.count}i32"
        kind = ir.FunctionType(_INT, [lanes])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [products])

    return numba.int32(vector, other), generate


def local_record(record: type[R]) -> Callable[[], R]:
    """Return a numba intrinsic that allocates an uninitialized record on the caller's stack."""
    kind = numba.from_dtype(dtype_of(record))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # numba's `alloca_once` would fill it with zeros, which takes LLVM minutes for a large one.
        with builder.goto_entry_block():
            memory = builder.alloca(context.get_data_type(kind))
        memory.align = 64
        return memory

    return intrinsic(lambda typing: (kind(), generate))
