"""Nets that fit a ruleset: trained on first use, and then kept in the user's cache folder.

Importing this loads no kernel, since most commands that may need a net turn out not to.
"""

import json
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from subprocess import DEVNULL

from filelock import FileLock, Timeout
from platformdirs import user_cache_dir

from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError
from takamatsu.files import write_whole
from takamatsu.plugins.attachments import FITTED, awaits_fitted_net
from takamatsu.plugins.entrants import NET_FILE, Entrant
from takamatsu.processes import Child
from takamatsu.rules import Rules, colours_in_play, standard
from takamatsu.store.journal import fingerprint

log = logging.getLogger("takamatsu")

_RECIPE = 2  # Raise this when fitting changes, so that the nets in caches are not used any more.
MOVES_TO_FIT = 8_000_000
_SMALL_HEAD_START = 0.4  # of the target
_LATE_LIMIT = 100  # rounds, which games on the standard board all but never reach


def rules_to_learn(rules: Rules, players: int) -> Rules:
    """Return a copy of `rules` with only the settings that matter for training a neural net.

    The name, the tie rule and small head starts are dropped, for example, and so are the settings
    for other player counts. Rulesets that differ only in those can share a net.
    """
    rules = rules.for_players(players)
    document = rules.model_dump(
        mode="json",
        exclude={"name", "assumed", "layout", "areas", "turn_order", "in_play", "with"},
    )
    document["samurai"] = {str(players): rules.samurai[players]}
    if players != 2:
        del document["two_players"]
    for kind in ("open", "hidden"):
        document["cards"][kind].sort()
    scoring = document["scoring"]
    del scoring["ties"]
    by_seat = [*rules.scoring.start[: colours_in_play(players)], 0]
    by_colour = [*rules.scoring.head_start.values(), 0]
    spread = max(by_seat) - min(by_seat) + max(by_colour) - min(by_colour)
    if spread <= _SMALL_HEAD_START * rules.scoring.target:
        del scoring["start"], scoring["head_start"]
    return Rules.model_validate(document)


def net_key(rules: Rules, players: int) -> str:
    """Return the cache key of the net for these rules. Rulesets that share a net share a key."""
    learned = rules_to_learn(rules, players)
    keys = json.dumps(learned.of_play(), sort_keys=True)
    return f"{players}-{fingerprint(keys, learned.rooms)}"


def shipped_net_fits(rules: Rules, players: int) -> bool:
    """Return whether the net that comes with the package suits these rules, with no training."""
    rules = rules.for_players(players)
    if rules.scoring.max_rounds >= _LATE_LIMIT:
        scoring = rules.scoring.model_copy(update={"max_rounds": standard().scoring.max_rounds})
        rules = rules.model_copy(update={"scoring": scoring})
    return net_key(rules, players) == net_key(standard(), players)


def ready_net(rules: Rules, players: int) -> bytes | None:
    """Return the bytes of the net that fits these rules, or None if it has yet to be trained."""
    from takamatsu.net.files import shipped_path

    if shipped_net_fits(rules, players):
        return shipped_path(players).read_bytes()
    return read_if_sound(path_to_read(_file_name(rules, players)), rules, players)


def fitted_net(rules: Rules, players: int, arena: Arena) -> bytes:
    """Return the bytes of the net that fits these rules. If need be, train it on these workers."""
    if net := ready_net(rules, players):
        return net
    from takamatsu.learning.training import fit

    path = path_to_write(_file_name(rules, players))
    with _turn_to_train(path):
        if net := ready_net(rules, players):
            return net
        if path.exists():
            log.warning("%s is damaged, and is replaced.", path)
        log.info("Fitting a net to these rules for %s players. Later commands reuse it.", players)
        folder = path.with_suffix(".training")
        try:
            net = fit(
                arena, rules_to_learn(rules, players), players, moves_to_fit(), folder
            ).to_bytes()
        except KeyboardInterrupt as error:
            error.add_note("What the net has learned is saved, and its fitting goes on from there.")
            raise
        write_whole(path, net)
        shutil.rmtree(folder, ignore_errors=True)
    return net


@contextmanager
def _turn_to_train(path: Path) -> Iterator[None]:
    """Hold the lock for training the net at `path`, after waiting for any command that has it."""
    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another command, which is fitting the same net.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def read_if_sound(path: Path, rules: Rules, players: int) -> bytes | None:
    """Return a net file's bytes, or None if it is missing, damaged, or a net for other rules."""
    from takamatsu.net.files import read_net_file

    with suppress(InputError):
        if has_learned(data := read_net_file(path, players), rules, players):
            return data
    return None


def _file_name(rules: Rules, players: int) -> str:
    return f"{net_key(rules, players)}-{_RECIPE}-{moves_to_fit()}.npz"


def path_to_read(name: str) -> Path:
    """Return the path from which to read the cached net or calibration with the file name `name`.

    That is in the cache folder if the file is there, and otherwise where it would be written.
    """
    path = _nets_folder() / name
    return path if os.access(path, os.R_OK) else path_to_write(name)


def path_to_write(name: str) -> Path:
    return _writable(_nets_folder()) / name


def _nets_folder() -> Path:
    default = Path(user_cache_dir(), "takamatsu", "nets")
    return Path(os.environ.get("TAKAMATSU_NETS") or default).absolute()


def _writable(folder: Path) -> Path:
    """Return the folder, or a temporary one if no file can be made in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(_stand_in_for(folder).name)
    return folder


@cache
def _stand_in_for(folder: Path) -> tempfile.TemporaryDirectory[str]:
    log.warning("Fitted nets are not kept: %s is not writable. Set TAKAMATSU_NETS.", folder)
    return tempfile.TemporaryDirectory(prefix="takamatsu-")


def moves_to_fit() -> int:
    """Return how many moves of self-play to train a net on when adapting it to new rules.

    The environment variable TAKAMATSU_FIT_MOVES overrides the default.
    """
    text = os.environ.get("TAKAMATSU_FIT_MOVES") or str(MOVES_TO_FIT)
    with suppress(ValueError):
        if int(text) > 0:
            return int(text)
    raise InputError(f"TAKAMATSU_FIT_MOVES is {text!r}. Give a number such as {MOVES_TO_FIT}.")


def net_to_judge_by(
    path: str | os.PathLike[str] | None, rules: Rules, players: int, arena: Arena
) -> bytes:
    """Return the bytes of the net's file at `path`, or if that is None, of a net for these rules.

    If `path` is None and there is no such net yet, one is trained on the worker processes of
    `arena`.
    """
    from takamatsu.net.files import read_net_file

    return fitted_net(rules, players, arena) if path is None else read_net_file(Path(path), players)


def has_learned(net: bytes, rules: Rules, players: int) -> bool:
    from takamatsu.net.files import parse_net

    learned = parse_net(net, "the net").about.rules
    both_standard = shipped_net_fits(learned, players) and shipped_net_fits(rules, players)
    return both_standard or net_key(learned, players) == net_key(rules, players)


def fit_in_background(rules: Rules, players: int) -> Child | None:
    """Start fitting a net in a child process, and return that, or None if the net is ready.

    The process is silent, uses one core, and ends when this one does.
    """
    if ready_net(rules, players):
        return None
    path = [str(Path(__file__).parents[2]), *(entry for entry in sys.path if entry)]
    child = Child([sys.executable, "-P", "-c", _BACKGROUND, str(players), *path], stderr=DEVNULL)
    child.input.write(rules.model_dump_json().encode())
    child.input.close()
    return child


_BACKGROUND = """
import os, sys
players, *sys.path[:] = sys.argv[1:]
getattr(os, "nice", int)(10)
from takamatsu.learning.fitting import Arena, Rules, fitted_net
with Arena(jobs=1) as arena:
    fitted_net(Rules.model_validate_json(sys.stdin.buffer.read()), int(players), arena)
"""


def with_net_file(entrant: Entrant, net: bytes) -> Entrant:
    """Return the `neural` or `expert` entrant with `net="fitted"`, and the bytes `net` attached."""
    return replace(entrant.with_arguments({"net": FITTED}), sources={NET_FILE: net})


def with_fitted_nets(
    entrants: Sequence[Entrant], rules: Rules, players: int, workers: Callable[[], Arena] = Arena
) -> tuple[Entrant, ...]:
    """Return the strategies `entrants`, with a net attached to each that has `net="fitted"`.

    That is a neural net trained for these rules. If there is none yet, it is trained now, on the
    pool of processes that `workers()` returns.
    """
    if not any(map(awaits_fitted_net, entrants)):
        return tuple(entrants)
    if not (net := ready_net(rules, players)):
        with workers() as arena:
            net = fitted_net(rules, players, arena)
    return tuple(with_net_file(e, net) if awaits_fitted_net(e) else e for e in entrants)
