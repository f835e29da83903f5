"""The cards: the row, the draw pile and the hands (rules 5 and 13 to 17), and sampling them."""

from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, erase, overwrite, short_at
from takamatsu.engine.layout import (
    FACE_DOWN,
    HIDDEN,
    NOBODY,
    Array,
    GameState,
    Position,
    Secrets,
    Stream,
)
from takamatsu.engine.streams import below, open_stream
from takamatsu.rules.ruleset import MAX_ROW

# Catch-up and stealing. These house rules change `markers`, which may be a copy of the position's,
# so that a move's gain can be computed without playing it.


@inlined
def apply_extras(position: Position, markers: Array, colour: int, card: int) -> int:
    """Return the points that the face-up `card` gives `colour`, plus any bonus for being last.

    Only a positive card earns that bonus. `markers` has each colour's visible score. If the card is
    one that steals, this lowers the leading opponent's score there. The caller adds the returned
    points to that of `colour`.
    """
    if card <= 0:
        return card
    components = components_at(position.components)
    points = card + components.catch_up * _is_last(position, markers, colour)
    if components.steals[card]:
        victim = _leading_opponent(position, markers, colour)
        markers[victim] = max(markers[victim] - card, components.floor)
    return points


@inlined
def _is_last(position: Position, markers: Array, colour: int) -> bool:
    is_last = True
    for turn in range(components_at(position.components).turns):
        other = position.order[turn]
        is_last &= (other == colour) | (markers[colour] < markers[other])
    return is_last


@inlined
def _leading_opponent(position: Position, markers: Array, colour: int) -> int:
    """Return the opposing colour with the highest marker. A tie goes to the earlier turn."""
    leader = NOBODY
    highest = -(1 << 62)
    for turn in range(components_at(position.components).turns):
        other = position.order[turn]
        is_opponent = position.seat_of[other] != position.seat_of[colour]
        leads = is_opponent & (markers[other] > highest)
        leader, highest = (other, markers[other]) if leads else (leader, highest)
    return leader


# Drawing and taking cards


@inlined
def _scripted_index(game: GameState) -> int:
    """Return the index in the draw pile of the next card in `secrets.script`, a replay's cards."""
    secrets = game.secrets
    hidden = components_at(game.position.components).hidden
    for index in range(secrets.pile_size):
        card = secrets.pile[index]
        wanted = short_at(secrets.script + 2 * secrets.drawn)
        if min(card, wanted) >= HIDDEN:
            card = hidden[card - HIDDEN]
            wanted = hidden[wanted - HIDDEN]
        if card == wanted:
            return index
    return 0  # There is no such card. `Game.from_record` finds the mismatch afterwards.


@compiled
def refill_row(game: GameState) -> None:
    """Draw cards until the row is full, reusing the discards if the pile runs out (rule 16).

    Each card is drawn from a random index, so the pile needs no shuffling. The row stays short if
    the discards run out too.
    """
    position = game.position
    secrets = game.secrets
    while position.row_length < components_at(position.components).row:
        if secrets.pile_size == 0:
            if position.discard_count == 0:
                return
            while position.discard_count:
                position.discard_count -= 1
                secrets.pile[secrets.pile_size] = position.discards[position.discard_count]
                secrets.pile_size += 1
        if secrets.drawn < secrets.script_length:
            index = _scripted_index(game)
        else:
            index = below(secrets.stream, secrets.pile_size)
        card = secrets.pile[index]
        secrets.pile_size -= 1
        secrets.pile[index] = secrets.pile[secrets.pile_size]
        secrets.drawn += 1
        secrets.row[position.row_length] = card
        position.row[position.row_length] = FACE_DOWN if card >= HIDDEN else card
        position.row_length += 1


@inlined
def check_target(position: Position, points: int) -> None:
    """Make this round the last if a colour's score, `points`, has reached the target (rule 17).

    Under rules that finish at once, the game ends now.
    """
    components = components_at(position.components)
    if points >= components.target:
        position.last_round = True
        position.over |= components.ends_at_once


@inlined
def move_marker(position: Position, colour: int, points: int) -> None:
    """Add `points` to the open score of `colour`, and trigger the game's end if it hits the target.

    The score stops at the rules' floor (rule 14). Where hidden cards count toward the target, the
    caller must also call `check_with_hidden`.
    """
    components = components_at(position.components)
    position.markers[colour] = max(position.markers[colour] + points, components.floor)
    if not (components.reveals and position.hidden_counts[colour]):
        check_target(position, position.markers[colour])


@inlined
def check_with_hidden(game: GameState, colour: int) -> None:
    """Trigger the game's end if the score of `colour`, hidden cards included, reaches the target.

    This does nothing unless the rules count hidden cards toward the target.
    """
    position = game.position
    if components_at(position.components).reveals:
        check_target(position, position.markers[colour] + game.secrets.hidden_of_colour[colour])


@inlined
def take_in_public(position: Position, colour: int) -> None:
    """Give the row's first card to `colour`, changing only what all players can see.

    The row must not be empty, and is not refilled.
    """
    components = components_at(position.components)
    card = position.row[0]
    if card == FACE_DOWN:
        position.hidden_counts[colour] += 1
    else:
        if components.has_extras:
            move_marker(position, colour, apply_extras(position, position.markers, colour, card))
        else:
            move_marker(position, colour, card)
        position.discards[position.discard_count] = card
        position.discard_count += 1
    for index in range(MAX_ROW - 1):
        position.row[index] = position.row[index + 1]
    position.row[MAX_ROW - 1] = 0
    position.row_length -= 1


@inlined
def keep_hidden(game: GameState, colour: int, card: int) -> None:
    """Put a hidden card into the hand of the seat that plays `colour`."""
    number = card - HIDDEN
    seat = game.position.seat_of[colour]
    value = components_at(game.position.components).hidden[number]
    game.secrets.hands[seat, number >> 6] |= 1 << (number & 63)
    game.secrets.hidden_points[seat] += value
    game.secrets.hidden_of_colour[colour] += value


@inlined
def show_hand(game: GameState) -> None:
    """Copy the hidden cards of the seat to move into `game.position`, for its strategy to see."""
    for word in range(2):
        game.position.own_hidden[word] = game.secrets.hands[game.position.seat, word]


@compiled
def take_card(game: GameState, colour: int) -> None:
    """Give the first card of the row, if there is one, to `colour`, and refill the row."""
    position = game.position
    row = game.secrets.row
    if position.row_length == 0:
        return
    if row[0] >= HIDDEN:
        keep_hidden(game, colour, row[0])
    take_in_public(position, colour)
    check_with_hidden(game, colour)
    for index in range(MAX_ROW - 1):
        row[index] = row[index + 1]
    refill_row(game)


# Sampling (determinization). It starts from the public position, so it has no secret to leak.


@inlined
def _add(secrets: Secrets, card: int) -> None:
    secrets.pile[secrets.pile_size] = card
    secrets.pile_size += 1


@inlined
def _take_at(secrets: Secrets, index: int) -> int:
    card: int = secrets.pile[index]
    secrets.pile_size -= 1
    secrets.pile[index] = secrets.pile[secrets.pile_size]
    return card


@compiled
def _remove_card(secrets: Secrets, card: int) -> None:
    index = 0
    while secrets.pile[index] != card:
        index += 1
    _take_at(secrets, index)


@compiled
def sample(game: GameState, position: Position, seat: int, stream: Stream) -> None:
    """Copy `position` into `game`, and deal at random the cards that `seat` cannot know."""
    components = components_at(position.components)
    secrets = game.secrets
    overwrite(game.position, position)
    position = game.position
    erase(secrets)
    open_stream(secrets.stream, below(stream, 1 << 62), 0)

    knows_hand = position.own_hidden[0] | position.own_hidden[1]
    # A view does not say which of a seat's two colours holds a card. Serve the first colour first.
    first = position.order[seat]
    given = 0
    for number in range(components.hidden_count):
        if position.own_hidden[number >> 6] >> (number & 63) & 1:
            holder = first if given < position.hidden_counts[first] else position.order[seat + 2]
            keep_hidden(game, holder, HIDDEN + number)
            given += 1
        else:
            _add(secrets, HIDDEN + number)
    for turn in range(components.turns):
        colour = position.order[turn]
        if position.seat_of[colour] != seat or not knows_hand:
            for _ in range(position.hidden_counts[colour]):
                card = _take_at(secrets, below(stream, secrets.pile_size))
                keep_hidden(game, colour, card)
    for index in range(position.row_length):
        if position.row[index] == FACE_DOWN:
            secrets.row[index] = _take_at(secrets, below(stream, secrets.pile_size))

    for number in range(components.open_count):
        _add(secrets, components.open[number])
    for index in range(position.row_length):
        if position.row[index] != FACE_DOWN:
            secrets.row[index] = position.row[index]
            _remove_card(secrets, position.row[index])
    for index in range(position.discard_count):
        _remove_card(secrets, position.discards[index])
    if position.row_is_due:
        position.row_is_due = False
        refill_row(game)
    show_hand(game)
