"""The course of a game: dealing, playing a turn, scoring, and finding the winners."""

import numpy as np

from takamatsu.engine.cards import (
    check_with_hidden,
    move_marker,
    refill_row,
    show_hand,
    take_card,
    take_in_public,
)
from takamatsu.engine.groups import (
    MoveCode,
    all_of,
    count_of,
    destination_of,
    group_of,
    origin_of,
    samurai_of,
)
from takamatsu.engine.jit.compiler import compiled, in_python, inlined
from takamatsu.engine.jit.instructions import (
    components_at,
    erase,
    game_at,
    lowest,
    overwrite,
    without_lowest,
)
from takamatsu.engine.layout import HIDDEN, NOBODY, TIES, Array, GameState, Position
from takamatsu.engine.streams import open_stream, shuffle
from takamatsu.rules.ruleset import MAX_COLOURS


@inlined
def begin_turn(position: Position, turn: int) -> None:
    position.turn = turn
    position.colour = position.order[turn]
    position.seat = position.seat_of[position.colour]


@compiled
def seat_colours(position: Position) -> None:
    """Assign each colour its seat at the start of a game, by the turn order `position.order`.

    This also sets its starting score, and the bit mask of the colours that oppose it (rule 4). That
    mask is 0 if the rules make escorts optional.
    """
    components = components_at(position.components)
    for colour in range(MAX_COLOURS):
        position.seat_of[colour] = NOBODY
    for turn in range(components.turns):
        colour = position.order[turn]
        position.seat_of[colour] = turn % components.players
        position.markers[colour] = components.start[turn] + components.head_start[colour]
        friends = all_of(colour)
        if components.players == 2 and not components.partner_is_opponent:
            friends |= all_of(position.order[turn ^ 2])
        position.rivals[colour] = 0 if components.escorts_are_optional else ~friends


@compiled
def deal(
    game: GameState, address: int, key: int, number: int, script: int, script_length: int
) -> None:
    """Reset `game` to the start of a new game, shuffled by the seed `(key, number)` (rules 3 to 6).

    `address` points to the ruleset's tables (`Components`). `script` points to `script_length`
    cards that are to be drawn first, as when a record is replayed.
    """
    erase(game)
    position = game.position
    secrets = game.secrets
    components = components_at(address)
    position.components = address
    secrets.script = script
    secrets.script_length = script_length
    open_stream(secrets.stream, key, number)
    for turn in range(MAX_COLOURS):
        position.order[turn] = components.turn_order[turn]
    if not components.fixed_order:
        shuffle(position.order, components.colours_drawn, secrets.stream)
    for turn in range(MAX_COLOURS):
        if turn < components.turns:
            colour = position.order[turn]
            rooms = components.starting_rooms[colour]
            while rooms:
                room = lowest(rooms)
                rooms = without_lowest(rooms)
                position.board[room] += samurai_of(colour, components.samurai[colour, room])
        else:
            position.order[turn] = 0
    seat_colours(position)
    begin_turn(position, 0)
    position.last_round = components.final_round == 0
    while secrets.pile_size < components.open_count + components.hidden_count:
        hidden = secrets.pile_size - components.open_count
        card = HIDDEN + hidden if hidden >= 0 else components.open[secrets.pile_size]
        secrets.pile[secrets.pile_size] = card
        secrets.pile_size += 1
    refill_row(game)


@compiled
def deal_or_go_on(game: GameState, components: int, start: int, key: int, number: int) -> None:
    """Reset `game` to a new game, or to a copy of the game at address `start` if that is not 0.

    Either way, `key` and `number` seed the order of the cards that are still to be drawn.
    """
    if start:
        overwrite(game, game_at(start))
        open_stream(game.secrets.stream, key, number)
    else:
        deal(game, components, key, number, 0, 0)


@inlined
def arrivals(position: Position, move: MoveCode) -> tuple[int, int]:
    """Return `(colour, count)`: whose home room `move` ends in, and how many of its samurai go.

    Each of those takes a card (rule 13). If the room is no home, the result is `(NOBODY, 0)`.
    """
    colour = components_at(position.components).owner[destination_of(move)]
    return colour, 0 if colour == NOBODY else count_of(group_of(move), colour)


@inlined
def bonus_of(position: Position, move: MoveCode) -> int:
    """Return the bonus points that the rules give for ending `move` in its destination room.

    A negative bonus is returned in full, even if the mover's score cannot fall that far.
    """
    return components_at(position.components).bonus[destination_of(move)]


@inlined
def march(position: Position, move: MoveCode) -> None:
    """Move the samurai, and change nothing else."""
    position.board[origin_of(move)] -= group_of(move)
    position.board[destination_of(move)] += group_of(move)


@inlined
def _end_turn(position: Position) -> None:
    """Start the next turn. After a round's last, check whether the game ends (rules 17, 20)."""
    components = components_at(position.components)
    position.move_count += 1
    while True:
        turn = position.turn + 1
        if turn == components.turns:
            turn = 0
            position.round += 1
            position.over = position.last_round or position.round >= components.max_rounds
            position.last_round |= position.round == components.final_round
        begin_turn(position, turn)
        if position.over or not position.absent >> turn & 1:
            return


@inlined
def play(game: GameState, move: MoveCode) -> None:
    """Play a move that is known to be legal."""
    position = game.position
    march(position, move)
    if bonus_of(position, move):
        move_marker(position, position.colour, bonus_of(position, move))
        check_with_hidden(game, position.colour)
    colour, count = arrivals(position, move)
    while count:
        take_card(game, colour)
        count -= 1
    _end_turn(position)
    show_hand(game)


@compiled
def play_in_public(position: Position, move: MoveCode) -> None:
    """Play a legal move in place on `position`, without drawing cards to replace those it takes.

    It clears `own_hidden`. Under rules that count hidden cards toward the target, a colour that
    holds any does not trigger the end here.
    """
    march(position, move)
    if bonus_of(position, move):
        move_marker(position, position.colour, bonus_of(position, move))
    colour, count = arrivals(position, move)
    while count and position.row_length:
        take_in_public(position, colour)
        count = count - 1
        position.row_is_due = True
    _end_turn(position)
    position.own_hidden[0] = position.own_hidden[1] = 0  # The next seat's hand is not known.


@inlined
def marker_points(position: Position, seat: int) -> int:
    """Return a seat's score without its hidden cards. With two players, that sums two colours."""
    points: int = position.markers[position.order[seat]]
    if components_at(position.components).players == 2:
        points += position.markers[position.order[seat + 2]]
    return points


@inlined
def visible_points(position: Position, seat: int) -> int:
    """Return a seat's score with each hidden card at the mean value, times the rules' `scale`."""
    components = components_at(position.components)
    held = 0
    for turn in range(seat, components.turns, components.players):
        held += position.hidden_counts[position.order[turn]]
    return marker_points(position, seat) * components.scale + held * components.hidden_mean


@inlined
def score_of(game: GameState, seat: int) -> int:
    """Return a seat's full score: its visible points plus its hidden cards (rule 18)."""
    return marker_points(game.position, seat) + int(game.secrets.hidden_points[seat])


# Who won (rule 19): of one game in a kernel, or of many at once in NumPy


_EARLIER_SEAT, _LATER_SEAT, _HIGHER_MARKER = map(
    TIES.index, ("earlier-seat", "later-seat", "higher-marker")
)
_LOWEST = -(1 << 62)


@inlined
def _sort_key(score: int, marker: int, seat: int, tie_break: int) -> int:
    """Return a sort key for a seat's result, the higher the better: its score, then the tie rule.

    `tie_break` is that rule's index in `TIES`. It may favour a seat number or the higher `marker`.
    """
    key = score << 32
    if tie_break == _EARLIER_SEAT:
        return key - seat
    if tie_break == _LATER_SEAT:
        return key + seat
    if tie_break == _HIGHER_MARKER:
        return key + marker
    return key


@compiled
def winners_of(game: GameState) -> tuple[int, int]:
    """Return a bit mask of the seats that win or share the win, and how many they are."""
    components = components_at(game.position.components)
    best = _LOWEST
    winners = 0
    count = 0
    for seat in range(components.players):
        marker = marker_points(game.position, seat)
        key = _sort_key(score_of(game, seat), marker, seat, components.tie_break)
        if key > best:
            best = key
            winners = 1 << seat
            count = 1
        elif key == best:
            winners = winners | 1 << seat
            count = count + 1
    return winners, count


def ranks_and_wins(
    scores: Array, markers: Array, ties: str, forfeited: Array | bool = False
) -> tuple[Array, Array]:
    """Return `(ranks, shares of the win)` for `scores`. All are indexed by seat, then by game.

    Ranks go by score alone, and equal scores share a rank, as in 1, 1, 3. A tie for the win is
    settled by the rule named `ties`, which may compare `markers`, the scores without hidden cards.
    A seat that is marked in `forfeited` is last and wins nothing.
    """
    standing = np.where(forfeited, np.iinfo(np.int32).min, scores)
    ranks = 1 + (standing[:, None] > standing[None]).sum(axis=0, dtype=np.int32)
    seats = np.arange(len(scores))[:, None] if scores.ndim == 2 else np.arange(len(scores))
    keys = in_python(_sort_key)(scores.astype(np.int64), markers, seats, TIES.index(ties))
    keys = np.where(forfeited, _LOWEST, keys)
    winners = (keys == keys.max(axis=0)) & (keys > _LOWEST)
    return ranks, winners / np.maximum(winners.sum(axis=0), 1)
