"""Judging one move, on nothing but the view of the seat that made it.

The difference that a search finds between two moves is too noisy to call one a mistake. So it only
picks the suspects. Playouts then choose the best alternative, and fresh ones measure the loss. But
playouts miss the point of a move that needs a clever follow-up, so a loss counts only as far as
the search sees it too.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from takamatsu.engine.layout import Array, scratch
from takamatsu.game.game import Game, View, notation_of, position_of
from takamatsu.game.move import Move, as_step
from takamatsu.net.files import parse_net
from takamatsu.net.loaded import LoadedNet
from takamatsu.net.playouts import chances_after, play_out
from takamatsu.plugins.entrants import NET_FILE, built_in
from takamatsu.plugins.kinds import load_player
from takamatsu.seeds import derive
from takamatsu.strategies.player import Player
from takamatsu.tools.review.result import Judgement, Ply

LABELS = {"blunder": 0.48, "mistake": 0.24, "inaccuracy": 0.12}
"""The least loss for each, as a part of the fair share: 12, 6 and 3 points with four players."""

_SEARCH = {"simulations": 600}
_ALTERNATIVES = 3
_ROUNDS = 3  # of a playout
_PLAYOUTS, _MOST_BATCHES = 40, 8
_SURE = 2.5  # standard errors


@dataclass(frozen=True)
class Judge:
    net: LoadedNet
    searcher: Player
    seed: int

    def chances(self, view: View) -> dict[Move, Array]:
        """Return every seat's chance after each legal move, by the net alone."""
        notation = notation_of(view)
        moves = notation.moves(position_of(view))
        chances = np.empty((len(moves), view.players))
        chances_after.call(self.net.address, position_of(view), self._codes(view, moves), chances)
        return dict(zip(moves, chances))

    def playouts(
        self, view: View, moves: list[Move], count: int, key: int, rounds: int = _ROUNDS
    ) -> Array:
        """Return the mover's chance after playouts, by playout and then by move."""
        results, codes = np.empty((count, len(moves))), self._codes(view, moves)
        play_out.call(
            self.net.address, position_of(view), codes, rounds, key, results, scratch.workspace
        )
        return results

    def _codes(self, view: View, moves: list[Move]) -> Array:
        return np.array([notation_of(view).code(move) for move in moves])

    def judge(self, view: View, played: Move) -> Judgement:
        number, fair, chances = len(view.history), 1 / view.players, self.chances(view)
        values = self.searcher.move_values(view)
        ranked = sorted(values, key=lambda move: (-values[move], move != played))
        best, loss, label = ranked[0], values[ranked[0]] - values[played], None
        if loss >= LABELS["inaccuracy"] * fair:
            better = [move for move in ranked[:_ALTERNATIVES] if values[move] > values[played]]
            best = self._best_of(view, better, values, derive(self.seed, number, "choice"))
            loss, error = self._loss(view, best, played, derive(self.seed, number))
            is_sure, loss = loss > _SURE * error, min(loss, values[best] - values[played])
            if is_sure:
                label = next((name for name, least in LABELS.items() if loss >= least * fair), None)
        best = best if loss > 0 else played
        return Judgement(
            move=number,
            round=view.round,
            seat=view.seat,
            colour=view.colour,
            played=as_step(played),
            best=as_step(best),
            chances=chances[played].tolist(),
            best_chance=values[ranked[0]],
            choices=len(values),
            loss=max(loss, 0.0),
            label=label,
            line=self._line(view, played) if label else [],
            best_line=self._line(view, best) if label else [],
        )

    def _best_of(
        self, view: View, moves: list[Move], values: Mapping[Move, float], key: int
    ) -> Move:
        if len(moves) == 1:
            return moves[0]
        # So few playouts are about as good a guess as the search's.
        blend = self.playouts(view, moves, _PLAYOUTS // 2, key).mean(axis=0) + [
            values[m] for m in moves
        ]
        return moves[int(blend.argmax())]

    def _loss(self, view: View, best: Move, played: Move, key: int) -> tuple[float, float]:
        """Play on until the loss is surely too small for a label, or is known well enough."""
        differences, least = np.empty(0), LABELS["inaccuracy"] / view.players
        for batch in range(_MOST_BATCHES):
            results = self.playouts(view, [best, played], _PLAYOUTS, derive(key, batch))
            differences = np.append(differences, results[:, 0] - results[:, 1])
            loss, error = differences.mean(), differences.std(ddof=1) / len(differences) ** 0.5
            if loss + error < least or (batch and error < max(loss / 6, least / 4)):
                break
        return float(loss), float(error)

    def _line(self, view: View, first: Move) -> list[Ply]:
        """Return the net's play for a round after a move, as far as the cards in view reach."""
        game, move, row, line = view.sample(), first, view.row, list[Ply]()
        while True:
            before = game.view()
            game.play(move)
            move = game.view().history[-1]  # with its gains
            count = move.group[move.scorer] if move.scorer else 0
            if count > len(row) and line:
                return line
            line.append(
                Ply(
                    colour=before.colour,
                    move=str(move),
                    scorer=move.scorer,
                    is_own=bool(move.scorer) and view.seat_of(move.scorer or "") == view.seat,
                    by_self=before.seat == view.seat,
                    cards=row[:count],
                    points=move.gain + move.rival_gain,
                    triggers=game.view().last_round and not before.last_round and count > 0,
                )
            )
            row = row[count:]
            if game.is_over or len(line) > len(view.colours):
                return line
            after = self.chances(game.view())
            move = max(after, key=lambda reply: after[reply][game.seat])


def judge_for(game: Game, net: bytes | None, seed: int) -> Judge:
    notation = notation_of(game.view())
    expert = replace(built_in("expert"), sources={NET_FILE: net} if net else {})
    loaded = LoadedNet(parse_net(net, "--net"), notation.rules) if net else notation.net
    return Judge(loaded, load_player(expert.with_arguments(_SEARCH)), seed)


def judge_moves(
    record: Mapping[str, Any], moves: range, net: bytes | None, seed: int
) -> Iterator[Judgement]:
    """In a worker: judge these moves of a record."""
    game = Game.from_record(record, moves.start)
    judge = judge_for(game, net, seed)
    for step in record["moves"][moves.start : moves.stop]:
        # Its own seed, since the chance of a game's views may hint at the deal.
        yield judge.judge(game.view(seed=seed), played := Move(**step))
        game.play(played)
