"""The functions through which a `CompiledStrategy` uses the engine. They work only in `pick`.

A move is an int, and so are rooms and colours, which count in the order of the ruleset. The
workspace has `LEVELS` levels, each with room for one list of moves, one position and one game.
What a function returns at a level lasts until the same kind is next made at that level.

The examples are lines of a `pick`, in which `colour` is the colour to move, `move` a legal move
and `game` a sample.
"""

from typing import TYPE_CHECKING, Any

from takamatsu.engine import groups, shortcuts, streams, turns
from takamatsu.engine.cards import sample as sample_into
from takamatsu.engine.jit.compiler import checked, compiled
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import FACE_DOWN, LEVELS, Array, GameState, Position, Stream, Workspace
from takamatsu.engine.moves import LEGAL, faults_of, gains_of, list_moves

if TYPE_CHECKING:
    from takamatsu.net.chances import chances

__all__ = [
    "LEVELS", "after", "below", "best_gain", "cards", "chances", "colour", "colours", "copy",
    "count", "destination", "gain", "greedy_move", "hidden_cards", "hidden_count", "home_distance",
    "is_over", "last_round", "marker", "moves", "origin", "play", "players", "random_move",
    "rival_gain", "rooms", "round_number", "sample", "samurai", "score", "scorer", "seat",
    "seat_of", "size", "uniform", "visible_score",
]  # fmt: skip


@compiled
def _as_int64(number: int) -> int:
    """Return `number` as a 64-bit int, so that a narrow field cannot overflow in a user's sums."""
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


# Random numbers


@compiled
def below(rng: Stream, limit: int) -> int:
    """Return a random whole number from 0 to `limit - 1`, drawn from `rng`.

    Example:
        assert 0 <= kernel.below(rng, 6) < 6
    """
    return streams.below(rng, limit)


@compiled
def uniform(rng: Stream) -> float:
    """Return a random number from 0 up to 1, drawn from `rng`.

    Example:
        assert 0 <= kernel.uniform(rng) < 1
    """
    return streams.uniform(rng)


# Finding moves


@checked
def moves(position: Position, workspace: Workspace, level: int = 0) -> Array:
    """Return an array of the legal moves of `position`, stored at `level` of `workspace`.

    Their order is fixed. Break ties at random, or they will favour some colours.

    Example:
        assert move in kernel.moves(position, workspace)
    """
    listed = workspace.moves[_level(level)]
    return listed[: list_moves(position, listed)]


@compiled
def random_move(position: Position, rng: Stream, workspace: Workspace) -> int:
    """Return a uniformly random legal move of `position`, as the built-in `random` does.

    It draws from `rng`, and uses `workspace` as scratch memory.

    Example:
        move = kernel.random_move(position, rng, workspace)
    """
    return shortcuts.random_move(_unfinished(position), rng, workspace)


@compiled
def greedy_move(position: Position, rng: Stream, workspace: Workspace) -> int:
    """Return the move that the built-in `greedy` would play in `position`.

    It breaks ties with `rng`, and uses `workspace` as scratch memory.

    Example:
        move = kernel.greedy_move(position, rng, workspace)
    """
    return shortcuts.greedy_move(_unfinished(position), rng, workspace)


# Reading a move


@compiled
def origin(move: int) -> int:
    """Return the room that the group of `move` leaves.

    Example:
        assert kernel.samurai(position, kernel.origin(move), colour) > 0
    """
    return groups.origin_of(move)


@compiled
def destination(move: int) -> int:
    """Return the room that the group of `move` ends in.

    Example:
        comes_home = kernel.home_distance(position, kernel.destination(move), colour) == 0
    """
    return groups.destination_of(move)


@compiled
def size(move: int) -> int:
    """Return how many samurai go in `move`.

    Example:
        assert kernel.size(move) >= 1
    """
    return groups.size(groups.group_of(move))


@compiled
def count(move: int, colour: int) -> int:
    """Return how many samurai of `colour` go in `move`.

    Example:
        escorts = kernel.size(move) - kernel.count(move, colour)
    """
    return groups.count_of(groups.group_of(move), colour)


@compiled
def scorer(position: Position, move: int) -> int:
    """Return the colour that gets cards when `move` is played in `position`, or -1 if none does.

    Example:
        is_mine = kernel.scorer(position, move) == colour
    """
    return turns.arrivals(position, move)[0] if cards(position, move) else -1


@compiled
def cards(position: Position, move: int) -> int:
    """Return how many samurai `move` brings home in `position`, each to take a card.

    Example:
        assert kernel.cards(position, move) <= kernel.size(move)
    """
    return turns.arrivals(position, move)[1] if position.row_length else 0


@compiled
def hidden_cards(position: Position, move: int) -> int:
    """Return how many face-down cards of the row `move` takes in `position`.

    Example:
        assert kernel.hidden_cards(position, move) <= kernel.cards(position, move)
    """
    hidden = 0
    for index in range(cards(position, move)):
        hidden += position.row[index] == FACE_DOWN
    return hidden


@compiled
def gain(position: Position, move: int) -> float:
    """Return what `move` adds to the mover's score in `position`, as `Move.gain` does.

    Example:
        worth = kernel.gain(position, move)
    """
    return _points(position, gains_of(position, move)[0])


@compiled
def rival_gain(position: Position, move: int) -> float:
    """Return what `move` adds to an opponent's score in `position`, as `Move.rival_gain` does.

    Example:
        worth = kernel.gain(position, move) - 0.5 * kernel.rival_gain(position, move)
    """
    return _points(position, gains_of(position, move)[1])


@compiled
def _points(position: Position, scaled: int) -> float:
    return scaled / int(components_at(position.components).scale)


# Reading a position


@compiled
def players(position: Position) -> int:
    """Return the number of seats in `position`.

    Example:
        opponents = kernel.players(position) - 1
    """
    return int(components_at(position.components).players)


@compiled
def rooms(position: Position) -> int:
    """Return the number of rooms in `position`.

    Example:
        assert kernel.origin(move) < kernel.rooms(position)
    """
    return int(components_at(position.components).rooms)


@compiled
def colours(position: Position) -> int:
    """Return the number of colours in the ruleset of `position`, in play or not.

    Example:
        assert colour < kernel.colours(position)
    """
    return int(components_at(position.components).colours)


@compiled
def seat(position: Position) -> int:
    """Return the seat to move in `position`.

    Example:
        is_first = kernel.seat(position) == 0
    """
    return _as_int64(position.seat)


@compiled
def colour(position: Position) -> int:
    """Return the colour to move in `position`.

    Example:
        colour = kernel.colour(position)
    """
    return _as_int64(position.colour)


@checked
def seat_of(position: Position, colour: int) -> int:
    """Return the seat that plays `colour` in `position`, or -1 if it is not in play.

    Example:
        assert kernel.seat_of(position, colour) == kernel.seat(position)
    """
    return _as_int64(position.seat_of[colour])


@checked
def marker(position: Position, colour: int) -> int:
    """Return the score of `colour` in `position`, without its hidden cards.

    Example:
        is_close = kernel.marker(position, colour) >= 15
    """
    return _as_int64(position.markers[colour])


@checked
def hidden_count(position: Position, colour: int) -> int:
    """Return how many hidden cards `colour` holds in `position`.

    Example:
        has_secrets = kernel.hidden_count(position, colour) > 0
    """
    return _as_int64(position.hidden_counts[colour])


@checked
def visible_score(position: Position, seat: int) -> float:
    """Return the score of `seat` in `position`, with each hidden card counted at the mean value.

    Example:
        lead = kernel.visible_score(position, 0) - kernel.visible_score(position, 1)
    """
    components = components_at(position.components)
    held = 0
    for turn in range(seat, components.turns, components.players):
        held += position.hidden_counts[position.order[turn]]
    return turns.marker_points(position, seat) + _points(position, held * components.hidden_mean)


@checked
def samurai(position: Position, room: int, colour: int) -> int:
    """Return how many samurai of `colour` are in `room` in `position`.

    Example:
        staying = kernel.samurai(position, kernel.origin(move), colour) - kernel.count(move, colour)
    """
    return groups.count_of(position.board[room], colour)


@checked
def home_distance(position: Position, room: int, colour: int) -> int:
    """Return the fewest steps from `room` to a home of `colour` in `position`; 127 if none.

    Example:
        steps = kernel.home_distance(position, kernel.origin(move), colour)
    """
    return _as_int64(components_at(position.components).home_distance[room, colour])


@compiled
def round_number(position: Position) -> int:
    """Return the round of `position`, from 0.

    Example:
        is_opening = kernel.round_number(position) < 3
    """
    return int(position.round)


@compiled
def last_round(position: Position) -> bool:
    """Return whether `position` is in the last round, because the game's end has been triggered.

    Example:
        caution = 0.0 if kernel.last_round(position) else 0.5
    """
    return bool(position.last_round)


@compiled
def is_over(position: Position) -> bool:
    """Return whether the game has ended in `position`.

    Example:
        assert not kernel.is_over(position)
    """
    return bool(position.over)


# Looking ahead


@checked
def best_gain(position: Position, colour: int, workspace: Workspace) -> float:
    """Return the most that `colour` could gain if it moved in `position`, and at least 0.

    With two players, a gain for the seat's other colour counts too. It needs `workspace`, but none
    of its levels.

    Example:
        assert kernel.best_gain(position, colour, workspace) >= kernel.gain(position, move)
    """
    if position.over or position.seat_of[colour] < 0:
        return 0.0
    return _points(position, shortcuts.best_gain(position, colour, workspace))


@compiled
def after(position: Position, move: int, workspace: Workspace, level: int = 0) -> Position:
    """Return a copy of `position` with `move` played, stored at `level` of `workspace`.

    Cards that the move takes are not replaced, since the next ones are unknown. Under rules that
    count hidden cards toward the target, a colour that holds any does not trigger the end here.

    Example:
        assert kernel.colour(kernel.after(position, move, workspace)) != colour
    """
    result = workspace.positions[_level(level)]
    overwrite(result, position)
    turns.play_in_public(result, _playable(position, move))
    return result


@compiled
def sample(position: Position, rng: Stream, workspace: Workspace, level: int = 0) -> GameState:
    """Return a full game that fits `position`, with the unknown cards dealt at random.

    It is stored at `level` of `workspace`. `rng` deals what the seat to move cannot know.

    Example:
        game = kernel.sample(position, rng, workspace)
    """
    game = workspace.games[_level(level)]
    sample_into(game, position, position.seat, rng)
    return game


@compiled
def copy(game: GameState, workspace: Workspace, level: int) -> GameState:
    """Copy `game` into `workspace` at index `level`, and return the copy. It draws the same cards.

    Example:
        kernel.play(kernel.copy(game, workspace, 1), move)
    """
    result = workspace.games[_level(level)]
    overwrite(result, game)
    return result


@compiled
def play(game: GameState, move: int) -> None:
    """Play `move` in a sampled `game`, which updates `game.position` in place.

    Example:
        kernel.play(game, kernel.greedy_move(game.position, rng, workspace))
    """
    turns.play(game, _playable(game.position, move))


@checked
def score(game: GameState, seat: int) -> int:
    """Return the full score of `seat`, hidden cards included, in a `game` from `kernel.sample`.

    Example:
        points = kernel.score(game, kernel.seat(position))
    """
    return turns.score_of(game, seat)


def __getattr__(name: str) -> Any:
    """Import `chances` on first use, so that only the strategies that need the net load it."""
    if name != "chances":
        raise AttributeError(f"module 'takamatsu.kernel' has no attribute {name!r}")
    from takamatsu.net.chances import chances

    return globals().setdefault(name, chances)
