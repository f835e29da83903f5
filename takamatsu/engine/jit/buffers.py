"""Handing a record from Python to a kernel, as the address of any buffer.

numba's own way looks an attribute up by name on each call, which takes longer than a move.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, lower_cast, models, register_model, unbox


class InMemory(numba.types.Type):  # type: ignore[misc]
    """The type of an argument that is a buffer in Python, and a record in the kernel."""

    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"InMemory({record})")

    def can_convert_to(self, context: object, other: object) -> Any:
        return Conversion.safe if other == self.record else None


register_model(InMemory)(models.OpaqueModel)


@unbox(InMemory)  # type: ignore[untyped-decorator]
def _address_of(kind: InMemory, given: Any, call: Any) -> Any:
    buffer = call.pyapi.alloca_buffer()
    status = call.pyapi.get_buffer(given, buffer)
    first_field = call.builder.bitcast(buffer, ir.PointerType())
    return NativeValue(
        call.builder.load(first_field, typ=call.pyapi.voidptr),
        is_error=call.builder.icmp_signed("!=", status, status.type(0)),
        cleanup=lambda: call.pyapi.release_buffer(buffer),
    )


@lower_cast(InMemory, numba.types.Record)  # type: ignore[untyped-decorator]
def _as_record(context: Any, builder: Any, _: InMemory, record: Any, address: Any) -> Any:
    return builder.bitcast(address, context.get_value_type(record))
