"""How far a training has come. It is kept in a folder beside the net until the net is written."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np

from takamatsu.errors import InputError
from takamatsu.files import write_whole
from takamatsu.net.learning import Learner
from takamatsu.schema import Format, Model, Seed, validate
from takamatsu.stats.rows import Row

_ARRAYS = ("weights", "means", "squares")


class Checkpoint(Model):
    format: Format = 1
    training: str  # a fingerprint of all but the seed
    seed: Seed
    rounds: int = 0
    steps: int = 0
    curve: tuple[Row, ...] = ()


def write_checkpoint(path: Path, checkpoint: Checkpoint, learner: Learner) -> None:
    about = checkpoint.model_copy(update={"steps": learner.steps}).model_dump_json()
    arrays = {f"{kind} {name}": a for kind in _ARRAYS for name, a in getattr(learner, kind).items()}
    file = io.BytesIO()
    np.savez(file, about=np.frombuffer(about.encode(), np.uint8), **arrays)
    write_whole(path, file.getvalue())


def read_checkpoint(path: Path) -> tuple[Checkpoint, Learner]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        about = json.loads(arrays.pop("about").tobytes())
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, OSError):
        raise InputError(f"{path}: is damaged. Delete its folder to train anew.") from None
    checkpoint, learner = validate(Checkpoint, about, str(path)), Learner({})
    for key, array in arrays.items():
        kind, name = key.split()
        getattr(learner, kind)[name] = array
    learner.steps = checkpoint.steps
    return checkpoint, learner
