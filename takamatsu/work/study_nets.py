"""The nets with which `neural` and `expert` play in a balance report or an experiment."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError
from takamatsu.files import write_whole
from takamatsu.learning.fitting import (
    fitted_net,
    moves_to_fit,
    net_key,
    read_if_sound,
    ready_net,
    shipped_net_fits,
    with_net_file,
)
from takamatsu.pages.words import duration
from takamatsu.plugins.attachments import awaits_fitted_net, takes_net
from takamatsu.plugins.entrants import NET_FILE, Entrant, notice_once
from takamatsu.rules import Rules
from takamatsu.work.work_folder import STUDY_NETS, WorkFolder, is_from_first_release

log = logging.getLogger("takamatsu")


@dataclass(frozen=True)
class StudyNets:
    """Supplies neural nets to the `neural` and `expert` entrants of a report or an experiment.

    An entrant that names a net file keeps it.

    Attributes:
        folder: The work's folder, if any. Each net is saved there, and reused on resuming.
        chosen: The content of the `--net` file, which is then used for all rules.
    """

    arena: Arena
    folder: WorkFolder | None = None
    chosen: bytes | None = None
    _known: dict[str, bytes] = field(default_factory=dict)  # by `net_key`

    def give(self, entrants: Sequence[Entrant], rules: Rules, players: int) -> tuple[Entrant, ...]:
        """Return the entrants, with a net for these rules given to each `neural` or `expert`.

        The net is trained if need be. An entrant is unchanged if it already has a net, or if none
        is `chosen` and it can use the one that ships with the package.
        """
        if not any(map(_lacks_net, entrants)):
            return tuple(entrants)
        net = self.chosen or self._fitted(rules, players)
        if not net and any(map(awaits_fitted_net, entrants)):
            net = fitted_net(rules, players, self.arena)
        return tuple(with_net_file(e, net) if net and _lacks_net(e) else e for e in entrants)

    def prepare(self, tables: Iterable[tuple[Sequence[Entrant], Rules, int]]) -> None:
        """Train in advance the missing nets for each (entrants, rules, player count) in `tables`.

        Between nets, log an estimate of the time left.
        """
        wanted = {
            net_key(rules, players): (rules, players)
            for entrants, rules, players in tables
            if any(map(_lacks_net, entrants)) and not self.chosen and self._fits
        }
        left = [game for game in wanted.values() if not (self._kept(*game) or ready_net(*game))]
        began = time.monotonic()
        for done, game in enumerate(left):
            if done:
                seconds = (time.monotonic() - began) / done * (len(left) - done)
                log.info(
                    "Fitted %s of %s nets; about %s to go.", done, len(left), duration(seconds)
                )
            self._fitted(*game)

    @cached_property
    def _fits(self) -> bool:
        return not (self.folder and is_from_first_release(self.folder))

    def _fitted(self, rules: Rules, players: int) -> bytes | None:
        """Return the file content of a net trained for these rules, training it if need be.

        Return None if the net that ships with the package is to be used.
        """
        if shipped_net_fits(rules, players):
            return None
        if not self._fits:
            notice_once("This goes on with the shipped net, as it began. A new --out fits one.")
            return None
        key = net_key(rules, players)
        if key not in self._known:
            self._known[key] = self._kept(rules, players) or self._keep(rules, players)
        return self._known[key]

    def _kept(self, rules: Rules, players: int) -> bytes | None:
        if not self.folder:
            return None
        _check_same_fitting(self.folder)
        copy = _copy_in(self.folder, rules, players)
        if not copy.exists():
            copy = copy.with_stem(net_key(rules, players))  # as version 0.2 named it
        return read_if_sound(copy, rules, players)

    def _keep(self, rules: Rules, players: int) -> bytes:
        net = fitted_net(rules, players, self.arena)
        if self.folder:
            write_whole(_copy_in(self.folder, rules, players), net)
        return net


def _copy_in(folder: WorkFolder, rules: Rules, players: int) -> Path:
    return folder.path / STUDY_NETS / f"{net_key(rules, players)}_{moves_to_fit()}.npz"


def _check_same_fitting(folder: WorkFolder) -> None:
    """Raise an InputError if the nets saved in `folder` had another length of training.

    The environment variable TAKAMATSU_FIT_MOVES sets that length, and each file's name records it.
    """
    for copy in (folder.path / STUDY_NETS).glob("*_*.npz"):
        moves = copy.stem.rpartition("_")[2]
        if moves != str(moves_to_fit()):
            raise InputError(
                f"{folder.path}: was begun with another value of TAKAMATSU_FIT_MOVES. Set it to "
                f"{moves} to go on, or name another --out."
            )


def _lacks_net(entrant: Entrant) -> bool:
    return takes_net(entrant) and NET_FILE not in entrant.sources
