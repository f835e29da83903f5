"""Net files, and making a net ready for the kernels.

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
        return _board(rules) == _board(self.about.rules)

    def knows_rules(self, rules: Rules) -> bool:
        own, theirs = (
            r.for_players(self.about.players).of_play() for r in (self.about.rules, rules)
        )
        return all(own.get(key) == theirs.get(key) for key in {*own, *theirs} - {"name", "assumed"})

    def to_bytes(self, compressed: bool = True) -> bytes:
        about = np.frombuffer(self.about.model_dump_json().encode(), np.uint8)
        file = io.BytesIO()
        save: Any = np.savez_compressed if compressed else np.savez
        save(file, about=about, **self.weights)
        return file.getvalue()


def _board(rules: Rules) -> object:
    return rules.colours, list(rules.exits.items()), rules.homes, rules.steps


def shapes(about: About) -> dict[str, tuple[int, ...]]:
    rules, turns = about.rules, colours_in_play(about.players)
    inputs = general_inputs(turns) + board_inputs(turns, len(rules.colours), len(rules.rooms))
    sizes = {
        "first": (inputs, FIRST_LAYER),
        "second": (FIRST_LAYER, SECOND_LAYER),
        "third": (SECOND_LAYER, about.players),
    }
    return sizes | {f"{layer}_bias": size[1:] for layer, size in sizes.items()}


def read_net(path: Path) -> Net:
    return parse_net(read_bytes(path, MAX_SIZE), str(path))


def shipped_net(players: int) -> Net:
    return read_net(SHIPPED / f"standard-{players}.npz")


def net_for(players: int, data: bytes | None, name: object = "the net") -> Net:
    """Return the net in a file's bytes, which must fit the game; without any, the shipped one."""
    if data is None:
        return shipped_net(players)
    check_fit(net := parse_net(data, str(name)), str(name), players)
    return net


@lru_cache(maxsize=8)
def parse_net(data: bytes, name: str) -> Net:
    """Check a net file's bytes. Messages call it `name`."""
    fix = "Name a file that takamatsu-sim train wrote."
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_SIZE:
                raise InputError(f"{name}: unpacks to over {MAX_SIZE // MEGABYTE} MB. {fix}")
            about = validate(About, json.loads(_array(archive, "about").tobytes()), name)
            expected = shapes(about)
            weights = {key: _array(archive, key) for key in expected}
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name}: is damaged, or is not a net ({error!s:.80}). {fix}") from None
    for key, array in weights.items():
        if array.shape != expected[key] or array.dtype != np.dtype("<i2"):
            found = f"{array.dtype} of shape {array.shape}"
            raise InputError(f"{name}: {key} is {found}, not int16 of shape {expected[key]}. {fix}")
    return Net(about, weights)


# What zipfile, NumPy and json raise on bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, OSError, RuntimeError),
    *(MemoryError, OverflowError, SyntaxError, TokenError),
)


def _array(archive: zipfile.ZipFile, key: str) -> Array:
    return np.load(io.BytesIO(archive.read(f"{key}.npy")), allow_pickle=False)


def check_fit(net: Net, name: str, players: int) -> None:
    if net.about.players != players:
        train = command("train", players=players, out="new.npz")
        raise InputError(
            f"{name}: is a net for {net.about.players} players, and this game has {players}. "
            f"Change --players, or make another: {train}"
        )
