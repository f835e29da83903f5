"""How far a training has come. Its work folder keeps this until the net is written."""

from pathlib import Path
from typing import Any

from pydantic import model_validator

from takamatsu.errors import InputError
from takamatsu.files import MEGABYTE, read_bytes, write_whole
from takamatsu.net.files import DamagedArchive, pack_arrays, unpack_arrays
from takamatsu.net.learning import Learner
from takamatsu.schema import Format, Model, Seed, validate
from takamatsu.stats.rows import Row

CHECKPOINT = "checkpoint.npz"
_ARRAYS = ("weights", "means", "squares")
_MAX_SIZE = 64 * MEGABYTE


class Checkpoint(Model):
    format: Format = 1
    training: str  # a fingerprint of all but the seed
    seed: Seed
    games: int = 0  # learned from so far
    steps: int = 0  # of Adam
    curve: tuple[Row, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _count_games(cls, stored: Any) -> Any:
        """Migrate a checkpoint of version 0.1, which counted rounds and not games."""
        if isinstance(stored, dict) and "rounds" in stored:
            stored = {key: value for key, value in stored.items() if key != "rounds"}
            stored["games"] = stored["curve"][-1]["games"]
        return stored


def write_checkpoint(folder: Path, checkpoint: Checkpoint, learner: Learner) -> None:
    about = checkpoint.model_copy(update={"steps": learner.steps})
    arrays = {f"{kind} {name}": a for kind in _ARRAYS for name, a in getattr(learner, kind).items()}
    write_whole(folder / CHECKPOINT, pack_arrays(about, arrays, compressed=False))


def read_checkpoint(folder: Path) -> tuple[Checkpoint, Learner]:
    path = folder / CHECKPOINT
    try:
        about, arrays = unpack_arrays(read_bytes(path, _MAX_SIZE), _MAX_SIZE)
    except DamagedArchive:
        raise InputError(f"{path}: is damaged. Delete its folder to train anew.") from None
    checkpoint, learner = validate(Checkpoint, about, str(path)), Learner({})
    for key, array in arrays.items():
        kind, name = key.split()
        getattr(learner, kind)[name] = array
    learner.steps = checkpoint.steps
    return checkpoint, learner
