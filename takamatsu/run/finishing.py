"""What workers make of their games. They import this, so it must not import pandas."""

from typing import TYPE_CHECKING, Any

from takamatsu.store.encoding import encode

if TYPE_CHECKING:
    from takamatsu.arena.played import Played


def as_parquet(played: "Played") -> dict[str, bytes]:
    encoded = {"games": encode(played.games())}
    return encoded | {"moves": encode(played.moves())} if len(played.log) else encoded


def as_rows_and_record(played: "Played") -> tuple[bytes, dict[str, Any]]:
    return encode(played.games()), played.record(0)
