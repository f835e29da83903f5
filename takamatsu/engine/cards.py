"""The row, the draw pile and the hands: rules 5 and 13 to 17."""

from takamatsu.engine.extras import apply_extras
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, short_at
from takamatsu.engine.layout import FACE_DOWN, HIDDEN, GameState, Position
from takamatsu.engine.streams import below
from takamatsu.rules.ruleset import MAX_ROW


@inlined
def _scripted_place(game: GameState) -> int:
    """Return the index in the pile of the card that a replayed game must draw next."""
    secrets, hidden = game.secrets, components_at(game.position.components).hidden
    for place in range(secrets.pile_size):
        card, wanted = secrets.pile[place], short_at(secrets.script + 2 * secrets.drawn)
        if min(card, wanted) >= HIDDEN:
            card, wanted = hidden[card - HIDDEN], hidden[wanted - HIDDEN]
        if card == wanted:
            return place
    return 0  # There is no such card. `Game.from_record` finds the mismatch afterwards.


@compiled
def refill_row(game: GameState) -> None:
    """Rule 16: fill the row. Cards are drawn at random, so the pile needs no shuffling."""
    position, secrets = game.position, game.secrets
    while position.row_length < components_at(position.components).row:
        if secrets.pile_size == 0:
            if position.discard_count == 0:
                return
            while position.discard_count:
                position.discard_count -= 1
                secrets.pile[secrets.pile_size] = position.discards[position.discard_count]
                secrets.pile_size += 1
        if secrets.drawn < secrets.script_length:
            place = _scripted_place(game)
        else:
            place = below(secrets.stream, secrets.pile_size)
        card = secrets.pile[place]
        secrets.pile_size -= 1
        secrets.pile[place] = secrets.pile[secrets.pile_size]
        secrets.drawn += 1
        secrets.row[position.row_length] = card
        position.row[position.row_length] = FACE_DOWN if card >= HIDDEN else card
        position.row_length += 1


@inlined
def check_target(position: Position, points: int) -> None:
    """Rule 17: trigger the end if a colour's `points` have reached the target."""
    components = components_at(position.components)
    if points >= components.target:
        position.last_round = True
        position.over |= components.ends_at_once


@inlined
def move_marker(position: Position, colour: int, points: int) -> None:
    """Rule 14. Where hidden cards count toward the target, see `check_with_hidden` too."""
    components = components_at(position.components)
    position.markers[colour] = max(position.markers[colour] + points, components.floor)
    if not (components.reveals and position.hidden_counts[colour]):
        check_target(position, position.markers[colour])


@inlined
def check_with_hidden(game: GameState, colour: int) -> None:
    position = game.position
    if components_at(position.components).reveals:
        check_target(position, position.markers[colour] + game.secrets.hidden_of_colour[colour])


@inlined
def take_in_public(position: Position, colour: int) -> None:
    """Update the position for `colour` taking the first card. The row must not be empty."""
    components, card = components_at(position.components), position.row[0]
    if card == FACE_DOWN:
        position.hidden_counts[colour] += 1
    else:
        if components.has_extras:
            move_marker(position, colour, apply_extras(position, position.markers, colour, card))
        else:
            move_marker(position, colour, card)
        position.discards[position.discard_count] = card
        position.discard_count += 1
    for place in range(MAX_ROW - 1):
        position.row[place] = position.row[place + 1]
    position.row[MAX_ROW - 1] = 0
    position.row_length -= 1


@inlined
def keep_hidden(game: GameState, colour: int, card: int) -> None:
    """Put a hidden card into the hand of the seat that plays `colour`."""
    number, seat = card - HIDDEN, game.position.seat_of[colour]
    value = components_at(game.position.components).hidden[number]
    game.secrets.hands[seat, number >> 6] |= 1 << (number & 63)
    game.secrets.hidden_points[seat] += value
    game.secrets.hidden_of_colour[colour] += value


@inlined
def show_hand(game: GameState) -> None:
    """Rule 15: copy the hidden cards of the seat to move into the position."""
    for word in range(2):
        game.position.own_hidden[word] = game.secrets.hands[game.position.seat, word]


@compiled
def take_card(game: GameState, colour: int) -> None:
    """Give the first card of the row, if there is one, to `colour`, and refill the row."""
    position, row = game.position, game.secrets.row
    if position.row_length == 0:
        return
    if row[0] >= HIDDEN:
        keep_hidden(game, colour, row[0])
    take_in_public(position, colour)
    check_with_hidden(game, colour)
    for place in range(MAX_ROW - 1):
        row[place] = row[place + 1]
    refill_row(game)
