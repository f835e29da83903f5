"""Records: classes that declare a block of memory, for mypy and for numba alike.

    class Node:
        visits: Int64                                 # a number
        position: Position                            # another record
        chances: Annotated[Array, "f8", 5]            # an array: its NumPy type, then its shape
        games: Annotated[Records[GameState], 2]       # an array of records

    NODE = dtype_of(Node)

mypy checks the kernels against the class. numba sees only the dtype, and passes a record as one
pointer. No instance of such a class is ever made: Python holds a record as a buffer of bytes.
"""

import inspect
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

R_co = TypeVar("R_co", covariant=True)

Array: TypeAlias = NDArray[Any]
Int64: TypeAlias = Annotated[int, "i8"]
Int32: TypeAlias = Annotated[int, "i4"]
UInt8: TypeAlias = Annotated[int, "u1"]


class Records(Protocol[R_co]):
    """An array of records, as a kernel sees it."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> R_co: ...


def dtype_of(record: type) -> np.dtype[np.void]:
    """Return the layout of a record class: its fields in order, aligned as in C."""
    fields = inspect.get_annotations(record).items()
    return np.dtype([(name, _field_dtype(hint)) for name, hint in fields], align=True)


def _field_dtype(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        is_number = issubclass(hint, int | float | np.generic)
        return np.dtype(hint) if is_number else dtype_of(hint)
    kind, *details = get_args(hint)
    if get_origin(kind) is Records:
        return np.dtype((dtype_of(get_args(kind)[0]), tuple(details)))
    element, *shape = details
    return np.dtype((element, tuple(shape)))
