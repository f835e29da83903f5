"""Net files: their format, and reading them safely.

A file is a NumPy archive: six arrays of int16, and `about`, which is JSON as bytes.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, Any, Literal

import numpy as np
from numpy.lib.format import read_array
from pydantic import Field, StrictInt

from takamatsu.engine.layout import Array
from takamatsu.errors import InputError, command
from takamatsu.files import MEGABYTE, read_bytes
from takamatsu.net.shape import FIRST_LAYER, SECOND_LAYER, board_inputs, general_inputs
from takamatsu.rules import Rules, colours_in_play
from takamatsu.schema import Format, Model, Players, validate

MAX_SIZE = 16 * MEGABYTE
SHIPPED = Path(__file__).with_name("shipped")


class About(Model):
    """The metadata in a net's file: the players, rules and games that it was trained on."""

    format: Format = 1
    kind: Literal["takamatsu net"] = "takamatsu net"
    players: Players
    games: Annotated[StrictInt, Field(ge=0)] = 0  # that it has learned from, in all
    against: str | None = None
    rules: Rules


@dataclass(frozen=True)
class Net:
    about: About
    weights: Mapping[str, Array]  # in 1/ONE; see `shapes`

    def knows_board(self, rules: Rules) -> bool:
        """Return whether these rules have the board that the net was trained on."""
        return board_of(rules) == board_of(self.about.rules)

    def to_bytes(self, compressed: bool = True) -> bytes:
        return pack_arrays(self.about, self.weights, compressed)


def board_of(rules: Rules) -> object:
    """Return the parts of the rules that a net's per-room inputs depend on, for comparing."""
    return rules.colours, list(rules.exits.items()), rules.homes, rules.steps


def shapes(about: About) -> dict[str, tuple[int, ...]]:
    """Return the shape of each array of weights, by name."""
    rules = about.rules
    turns = colours_in_play(about.players)
    inputs = general_inputs(turns) + board_inputs(turns, len(rules.colours), len(rules.rooms))
    sizes = {
        "first": (inputs, FIRST_LAYER),
        "second": (FIRST_LAYER, SECOND_LAYER),
        "third": (SECOND_LAYER, about.players),
    }
    return sizes | {f"{layer}_bias": size[1:] for layer, size in sizes.items()}


def read_net_file(path: Path, players: int) -> bytes:
    """Return the bytes of a net's file, after checking that it is a net for this many players."""
    data = read_bytes(path, MAX_SIZE)
    check_players_of(parse_net(data, str(path)), str(path), players)
    return data


def read_net(path: Path) -> Net:
    return parse_net(read_bytes(path, MAX_SIZE), str(path))


def shipped_path(players: int) -> Path:
    return SHIPPED / f"standard-{players}.npz"


def shipped_net(players: int) -> Net:
    return read_net(shipped_path(players))


@lru_cache(maxsize=8)
def parse_net(data: bytes, name: str) -> Net:
    """Parse the bytes of a net's file, or raise an InputError that calls the file `name`."""
    fix = "Name a file that takamatsu-sim train wrote."
    try:
        stated, arrays = unpack_arrays(data, MAX_SIZE)
    except DamagedArchive as error:
        raise InputError(f"{name}: is damaged, or is not a net ({error}). {fix}") from None
    about = validate(About, stated, name)
    for key, shape in shapes(about).items():
        array = arrays.get(key)
        if array is None or array.shape != shape or array.dtype != np.dtype("<i2"):
            found = "missing" if array is None else f"{array.dtype} of shape {array.shape}"
            raise InputError(f"{name}: {key} is {found}, not int16 of shape {shape}. {fix}")
    return Net(about, {key: arrays[key] for key in shapes(about)})


class DamagedArchive(Exception):
    """Raised when bytes are not an archive that `pack_arrays` could have made."""


def pack_arrays(about: Model, arrays: Mapping[str, Array], compressed: bool) -> bytes:
    """Return a NumPy archive of the arrays, with `about` as JSON."""
    file = io.BytesIO()
    save: Any = np.savez_compressed if compressed else np.savez
    save(file, about=np.frombuffer(about.model_dump_json().encode(), np.uint8), **arrays)
    return file.getvalue()


def unpack_arrays(data: bytes, limit: int) -> tuple[Any, dict[str, Array]]:
    """Read the NumPy archive `data`, and return its parsed JSON metadata and its arrays by name.

    Raises `DamagedArchive` if it is malformed, or would unpack to more than `limit` bytes.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > limit:
                raise DamagedArchive(f"it unpacks to over {limit // MEGABYTE} MB")
            arrays = {m.filename.removesuffix(".npy"): _read_array(archive, m) for m in members}
        return json.loads(arrays.pop("about").tobytes()), arrays
    except _DAMAGE as error:
        raise DamagedArchive(f"{error!s:.80}") from None


# What zipfile, NumPy and json raise on bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, OSError, RuntimeError),
    *(MemoryError, OverflowError, SyntaxError, TokenError),
)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    # A header may understate the size. zipfile stops at the size only if `read` is given it, and
    # only for these two methods, which are those that NumPy writes.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DamagedArchive("it is not compressed as NumPy does it")
    with archive.open(member) as file:
        return read_array(io.BytesIO(file.read(member.file_size)), allow_pickle=False)


def check_players_of(net: Net, name: str, players: int) -> None:
    """Raise an InputError if the net was trained for another number of players."""
    if net.about.players != players:
        train = command("train", players=players, out="new.npz")
        raise InputError(
            f"{name}: is a net for {net.about.players} players, and this game has {players}. "
            f"Change --players, or make another: {train}"
        )
