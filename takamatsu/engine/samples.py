"""Dealing the unknown cards afresh. It starts from a position, so it has no secret to leak."""

from takamatsu.engine.cards import keep_hidden, refill_row, show_hand
from takamatsu.engine.jit.compiler import compiled, inlined
from takamatsu.engine.jit.instructions import components_at, erase, overwrite
from takamatsu.engine.layout import FACE_DOWN, HIDDEN, GameState, Position, Secrets, Stream
from takamatsu.engine.streams import below, open_stream


@inlined
def _add(secrets: Secrets, card: int) -> None:
    secrets.pile[secrets.pile_size] = card
    secrets.pile_size += 1


@inlined
def _take_at(secrets: Secrets, place: int) -> int:
    card: int = secrets.pile[place]
    secrets.pile_size -= 1
    secrets.pile[place] = secrets.pile[secrets.pile_size]
    return card


@compiled
def _remove_card(secrets: Secrets, card: int) -> None:
    place = 0
    while secrets.pile[place] != card:
        place += 1
    _take_at(secrets, place)


@compiled
def sample(game: GameState, position: Position, seat: int, stream: Stream) -> None:
    """Fill `game` with `position`, and deal the cards that `seat` cannot know at random."""
    components, secrets = components_at(position.components), game.secrets
    overwrite(game.position, position)
    position = game.position
    erase(secrets)
    open_stream(secrets.stream, below(stream, 1 << 62), 0)

    knows_hand = position.own_hidden[0] | position.own_hidden[1]
    # A view does not say which of a seat's two colours holds a card. Serve the first colour first.
    first, given = position.order[seat], 0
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
    for place in range(position.row_length):
        if position.row[place] == FACE_DOWN:
            secrets.row[place] = _take_at(secrets, below(stream, secrets.pile_size))

    for number in range(components.open_count):
        _add(secrets, components.open[number])
    for place in range(position.row_length):
        if position.row[place] != FACE_DOWN:
            secrets.row[place] = position.row[place]
            _remove_card(secrets, position.row[place])
    for place in range(position.discard_count):
        _remove_card(secrets, position.discards[place])
    if position.row_is_due:
        position.row_is_due = False
        refill_row(game)
    show_hand(game)
