"""The engine as a `CompiledStrategy` sees it. These functions work only inside `pick`.

A move is an int, and so are rooms and colours, which count in the order of the ruleset. The
workspace has `LEVELS` levels, each with room for one list of moves, one position and one game.
What a function returns at a level lasts until the same kind is next made at that level.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from takamatsu.engine import gains, groups, sampling, shortcuts, streams, turns
from takamatsu.engine.compiling import compiled
from takamatsu.engine.layout import FACE_DOWN, LEVELS, Array, Game, Position, Stream, Workspace
from takamatsu.engine.machine import components_at, overwrite
from takamatsu.engine.moves import LEGAL, faults_of, list_moves

__all__ = [
    "LEVELS", "after", "below", "best_gain", "cards", "colour", "colours", "copy", "count",
    "destination", "gain", "greedy_move", "hidden_cards", "hidden_count", "home_distance",
    "is_over", "last_round", "marker", "moves", "origin", "play", "players", "random_move",
    "rival_gain", "rooms", "round_number", "sample", "samurai", "score", "scorer", "seat",
    "seat_of", "size", "uniform", "visible_score",
]  # fmt: skip

_F = TypeVar("_F", bound=Callable[..., Any])


def _checked(function: _F) -> _F:
    return compiled(function, boundscheck=True, _nrt=True)


@compiled
def _wide(number: int) -> int:
    """A kernel's arguments arrive as 64 bits, so no narrow field's type reaches a user's sums."""
    return number


@compiled
def _level(level: int) -> int:
    if not 0 <= level < LEVELS:
        raise IndexError("a level of the workspace must be from 0 to kernel.LEVELS - 1")
    return level


@compiled
def _playable(position: Position, move: int) -> int:
    if faults_of(position, move) != LEGAL:
        raise ValueError("the move is not legal in this position")
    return move


@compiled
def _unfinished(position: Position) -> Position:
    if position.over:
        raise ValueError("the game is over, so there is no move; ask kernel.is_over first")
    return position


# Chance


@compiled
def below(rng: Stream, limit: int) -> int:
    """A random whole number from 0 to `limit - 1`."""
    return streams.below(rng, limit)


@compiled
def uniform(rng: Stream) -> float:
    """A random number from 0 up to 1."""
    return streams.uniform(rng)


# Finding moves


@_checked
def moves(position: Position, workspace: Workspace, level: int = 0) -> Array:
    """The legal moves, in a fixed order: break ties at random, or they will favour some colours."""
    listed = workspace.moves[_level(level)]
    return listed[: list_moves(position, listed)]


@compiled
def random_move(position: Position, rng: Stream, workspace: Workspace) -> int:
    """The move of the built-in `random`."""
    return shortcuts.random_move(_unfinished(position), rng, workspace)


@compiled
def greedy_move(position: Position, rng: Stream, workspace: Workspace) -> int:
    """The move of the built-in `greedy`."""
    return shortcuts.greedy_move(_unfinished(position), rng, workspace)


# Reading a move


@compiled
def origin(move: int) -> int:
    """The room that the group leaves."""
    return groups.origin_of(move)


@compiled
def destination(move: int) -> int:
    """The room that the group ends in."""
    return groups.destination_of(move)


@compiled
def size(move: int) -> int:
    """How many samurai move."""
    return groups.size(groups.group_of(move))


@compiled
def count(move: int, colour: int) -> int:
    """How many samurai of one colour move."""
    return groups.count_of(groups.group_of(move), colour)


@compiled
def scorer(position: Position, move: int) -> int:
    """The colour that takes cards, or -1."""
    return turns.arrivals(position, move)[0] if cards(position, move) else -1


@compiled
def cards(position: Position, move: int) -> int:
    """How many samurai come home to take a card."""
    return turns.arrivals(position, move)[1] if position.row_length else 0


@compiled
def hidden_cards(position: Position, move: int) -> int:
    """How many face-down cards of the row the move takes."""
    hidden = 0
    for place in range(cards(position, move)):
        hidden += position.row[place] == FACE_DOWN
    return hidden


@compiled
def gain(position: Position, move: int) -> float:
    """As `Move.gain`."""
    return _points(position, groups.own_price(gains.priced(position, move)))


@compiled
def rival_gain(position: Position, move: int) -> float:
    """As `Move.rival_gain`."""
    return _points(position, groups.rival_price(gains.priced(position, move)))


@compiled
def _points(position: Position, price: int) -> float:
    return price / int(components_at(position.components).scale)


# Reading a position


@compiled
def players(position: Position) -> int:
    """The number of seats."""
    return int(components_at(position.components).players)


@compiled
def rooms(position: Position) -> int:
    """The number of rooms."""
    return int(components_at(position.components).rooms)


@compiled
def colours(position: Position) -> int:
    """The number of colours in the ruleset, in play or not."""
    return int(components_at(position.components).colours)


@compiled
def seat(position: Position) -> int:
    """The seat to move."""
    return _wide(position.seat)


@compiled
def colour(position: Position) -> int:
    """The colour to move."""
    return _wide(position.colour)


@_checked
def seat_of(position: Position, colour: int) -> int:
    """The seat that plays a colour, or -1 if it is not in play."""
    return _wide(position.seat_of[colour])


@_checked
def marker(position: Position, colour: int) -> int:
    """Where a colour's marker stands."""
    return _wide(position.markers[colour])


@_checked
def hidden_count(position: Position, colour: int) -> int:
    """How many hidden cards a colour holds."""
    return _wide(position.hidden_counts[colour])


@_checked
def visible_score(position: Position, seat: int) -> float:
    """A seat's markers, plus its hidden cards at the mean of the hidden values."""
    components, held = components_at(position.components), 0
    for turn in range(seat, components.turns, components.players):
        held += position.hidden_counts[position.order[turn]]
    return turns.marker_points(position, seat) + _points(position, held * components.hidden_mean)


@_checked
def samurai(position: Position, room: int, colour: int) -> int:
    """How many samurai of a colour are in a room."""
    return groups.count_of(position.board[room], colour)


@_checked
def home_distance(position: Position, room: int, colour: int) -> int:
    """The fewest steps from a room to a home of a colour; 127 if no way leads there."""
    return _wide(components_at(position.components).home_distance[room, colour])


@compiled
def round_number(position: Position) -> int:
    """The round, from 0."""
    return int(position.round)


@compiled
def last_round(position: Position) -> bool:
    """Whether the end is triggered."""
    return bool(position.last_round)


@compiled
def is_over(position: Position) -> bool:
    """Whether the game has ended."""
    return bool(position.over)


# Looking ahead


@_checked
def best_gain(position: Position, colour: int, workspace: Workspace) -> float:
    """The most that a colour could gain if it were to move now, and at least 0."""
    if position.over or position.seat_of[colour] < 0:
        return 0.0
    return _points(position, shortcuts.best_leads(position, colour, 1, 0, workspace.leads)[0])


@compiled
def after(position: Position, move: int, workspace: Workspace, level: int = 0) -> Position:
    """The position after a move, as far as it can be foreseen: no new card enters the row."""
    result = workspace.positions[_level(level)]
    overwrite(result, position)
    turns.play_in_public(result, _playable(position, move))
    return result


@compiled
def sample(position: Position, rng: Stream, workspace: Workspace, level: int = 0) -> Game:
    """A game with the cards that the seat to move cannot know dealt at random."""
    game = workspace.games[_level(level)]
    sampling.sample(game, position, position.seat, rng)
    return game


@compiled
def copy(game: Game, workspace: Workspace, level: int) -> Game:
    """A copy of a game, which will draw the same cards."""
    result = workspace.games[_level(level)]
    overwrite(result, game)
    return result


@compiled
def play(game: Game, move: int) -> None:
    """Play a move in a sampled game. `game.position` follows it."""
    turns.play(game, _playable(game.position, move))


@_checked
def score(game: Game, seat: int) -> int:
    """A seat's markers and hidden cards in a sampled game."""
    return turns.score_of(game, seat)
