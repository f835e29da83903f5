"""Operations that numba lacks, written in LLVM IR: bit tricks, pointers and copies."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import int64, types
from numba.core import cgutils
from numba.extending import intrinsic

from takamatsu.engine.layout import (
    POSITION,
    STREAM,
    WORKSPACE,
    Components,
    GameState,
    dtype_of,
    offset,
)
from takamatsu.rules.ruleset import MAX_ROOMS

R = TypeVar("R")

_WORD = ir.IntType(64)
_POINTER = ir.PointerType()


def instruction(signature: Any, emit: Callable[..., Any]) -> Any:
    """Return a numba intrinsic whose body is the LLVM IR built by `emit(builder, *arguments)`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    def unary(typing: Any, a: Any) -> Any:
        return signature, generate

    def binary(typing: Any, a: Any, b: Any) -> Any:
        return signature, generate

    return intrinsic(unary if len(signature.args) == 1 else binary)


def record_at(record: type[R]) -> Callable[[int], R]:
    """Return a numba intrinsic that casts an address to a record of this class."""
    kind = numba.from_dtype(dtype_of(record))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return intrinsic(lambda typing, address: (kind(int64), generate))


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), _WORD)


def _rooms_with(builder: Any, position: Any, colours: Any) -> Any:
    rooms = ir.VectorType(ir.IntType(32), MAX_ROOMS)
    start = builder.add(builder.ptrtoint(position, _WORD), _WORD(offset(POSITION, "board")))
    board = builder.load(builder.inttoptr(start, _POINTER), typ=rooms, align=4)
    mask = builder.insert_element(rooms(None), builder.trunc(colours, rooms.element), _WORD(0))
    masks = builder.shuffle_vector(mask, mask, rooms(None))
    return builder.bitcast(
        builder.icmp_unsigned("!=", builder.and_(board, masks), rooms(None)), _WORD
    )


def _prefetch(builder: Any, address: Any) -> Any:
    flag = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [_POINTER, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read = flag(0)
    keep_close = flag(3)
    as_data = flag(1)
    builder.call(function, [builder.inttoptr(address, _POINTER), to_read, keep_close, as_data])
    return address


lowest = instruction(int64(int64), lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))
"""The number of the lowest bit that is set."""

highest = instruction(
    int64(int64), lambda builder, bits: builder.xor(builder.ctlz(bits, ir.IntType(1)(0)), _WORD(63))
)
"""The number of the highest bit that is set."""

without_lowest = instruction(
    int64(int64), lambda builder, bits: builder.and_(bits, builder.sub(bits, _WORD(1)))
)

high_product = instruction(int64(numba.uint64, int64), _high_product)
"""The upper half of a 128-bit product."""

rooms_with = instruction(int64(numba.from_dtype(POSITION), int64), _rooms_with)
"""The set of rooms that hold any of the colours in a mask, found for all rooms at once."""

prefetch = instruction(int64(int64), _prefetch)
"""Have the processor fetch the memory at an address, without waiting. Any address will do."""

components_at = record_at(Components)
game_at = record_at(GameState)

short_at = instruction(
    numba.int16(int64),
    lambda builder, address: builder.load(builder.inttoptr(address, _POINTER), typ=ir.IntType(16)),
)
"""The 16-bit number at an address."""


@intrinsic  # type: ignore[untyped-decorator]
def overwrite(typing: Any, target: Any, source: Any) -> Any:
    """Copy one record over another of its type."""

    def generate(context: Any, builder: Any, _: Any, records: Any) -> Any:
        cgutils.raw_memmove(builder, *records, _WORD(target.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), generate) if target == source else None


@intrinsic  # type: ignore[untyped-decorator]
def erase(typing: Any, target: Any) -> Any:
    """Fill a record with zeros."""

    def generate(context: Any, builder: Any, _: Any, records: Any) -> Any:
        cgutils.memset(builder, records[0], _WORD(target.size), 0)
        return context.get_dummy_value()

    return types.none(target), generate


class _FunctionAt(ir.CastInstr):  # type: ignore[misc]
    """An LLVM cast from an address to a function pointer, which carries the function's type."""

    function_type: Any = None


@intrinsic  # type: ignore[untyped-decorator]
def call_strategy(
    typing: Any, address: Any, parameters: Any, position: Any, stream: Any, workspace: Any
) -> Any:
    """Call the compiled `pick` at `address`, and let its exceptions through.

    A record is a pointer whatever its fields, so each strategy can have parameters of its own
    while the game loop is compiled only once.
    """
    arguments = (types.voidptr, *map(numba.from_dtype, (POSITION, STREAM, WORKSPACE)))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convention = context.call_conv
        pick = _FunctionAt(builder.block, "inttoptr", values[0], _POINTER)
        pick.function_type = convention.get_function_type(int64, arguments)
        builder._insert(pick)
        given = [builder.inttoptr(values[1], cgutils.voidptr_t), *values[2:]]
        status, move = convention.call_function(builder, pick, int64, arguments, given)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return move

    return int64(int64, int64, *arguments[1:]), generate
