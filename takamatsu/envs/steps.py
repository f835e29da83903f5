"""This module splits a move into a few actions, and encodes a position as a vector.

A draft is a move that is being put together: an origin, then samurai one by one, then a
destination. A step is allowed if some legal move still fits it, and the move is made as soon as
only one does.
"""

from typing import Any

import numpy as np

from takamatsu.engine.entries import list_with_gains
from takamatsu.engine.groups import (
    MOVE_BITS,
    NO_MOVE,
    count_of,
    destination_of,
    group_of,
    marked_gains,
    origin_of,
    samurai_of,
)
from takamatsu.engine.jit.compiler import array_of, compiled, entry, inlined
from takamatsu.engine.jit.instructions import components_at
from takamatsu.engine.layout import (
    FACE_DOWN,
    LEVELS,
    WORKSPACE,
    Array,
    Components,
    Int64,
    Position,
    Records,
    Workspace,
    dtype_of,
    scratch,
)
from takamatsu.engine.loop import SLOT, SlotState
from takamatsu.engine.turns import score_of
from takamatsu.errors import InputError, quoted
from takamatsu.game.notation import Notation
from takamatsu.net.layout import new_rating
from takamatsu.net.threats import field, find_threats

OBSERVATION_VERSION = 1
BOUND = 8.0  # No entry of an observation is further from 0.


def action_count(notation: Notation) -> int:
    return 2 * len(notation.rooms) + notation.turns


def blocks(notation: Notation) -> dict[str, int]:
    """Return {name: length} for the parts of the observation vector, in their order."""
    rooms = len(notation.rooms)
    turns = notation.turns
    return {
        "gains": action_count(notation),
        "leads": action_count(notation),
        "origin": rooms,
        "group": turns,
        "samurai": rooms * turns,
        "distances": rooms * turns,
        "row": 3 * notation.rules.cards.row,
        "colours": 3 * turns,
        "threats": 4 * turns * turns,
        "game": 6,
    }


def describe_action(notation: Notation, action: int) -> str:
    rooms = notation.rooms
    return [
        *(f"leave {room}" for room in rooms),
        *(f"take a samurai of colour {offset} from the mover" for offset in range(notation.turns)),
        *(f"end in {room}" for room in rooms),
    ][action]


# The kernels that take actions and fill observations


NO_ROOM = -1


class Draft:
    origin: Int64  # or NO_ROOM
    group: Int64


DRAFT = dtype_of(Draft)


@inlined
def _fits(draft: Draft, move: int) -> bool:
    """Return whether `move` can complete `draft`, the partly chosen move.

    It can if it starts in the draft's room and takes at least the draft's samurai of each colour.
    Every move fits a draft that has no room yet.
    """
    if draft.origin == NO_ROOM:
        return True
    fits = origin_of(move) == draft.origin
    for colour in range(8 * fits):
        fits &= count_of(group_of(move), colour) >= count_of(draft.group, colour)
    return fits


@inlined
def _colour_at(position: Position, turn: int, offset: int) -> int:
    """Return the colour that moves `offset` turns after place `turn` in the turn order."""
    return position.order[(turn + offset) % components_at(position.components).turns]


@entry(array_of(SLOT), array_of(DRAFT), array_of("i8"), WORKSPACE)
def take_steps(
    slots: Records[SlotState], drafts: Records[Draft], actions: Array, workspace: Workspace
) -> None:
    """Add each game's action (a room or a samurai) to its partly chosen move in `drafts`.

    Once only one legal move fits those choices, it is stored as that game's `reply` in `slots`, to
    be played next.
    """
    moves = workspace.moves[LEVELS]
    for game in range(len(slots)):
        position = slots[game].game.position
        draft = drafts[game]
        action = actions[game]
        if position.over:
            continue
        components = components_at(position.components)
        destination = action - components.rooms - components.turns
        if action < components.rooms:
            draft.origin = action
        elif destination < 0:
            colour = _colour_at(position, position.turn, action - components.rooms)
            draft.group += samurai_of(colour, 1)
        chosen = NO_MOVE
        fitting = 0
        for move in moves[: list_with_gains(position, moves)]:
            ends_so = group_of(move) == draft.group and destination_of(move) == destination
            if _fits(draft, move) and (destination < 0 or ends_so):
                chosen = move
                fitting = fitting + 1
        if fitting == 1:
            slots[game].reply = chosen & MOVE_BITS
            draft.origin = NO_ROOM
            draft.group = 0


@inlined
def _offer(seen: Array, mask: Array, action: int, move: int, components: Components) -> None:
    """Mark `action` as allowed in `mask`, since it is a step towards the legal `move`.

    Also update the action's two entries in the observation `seen`. They are the most points that
    the mover can expect from a move with this step, and the most points minus a rival's, each
    divided by 4.
    """
    own, rival = marked_gains(move, components.scale, components.bonus_bits)
    gain = own / components.scale / 4
    lead = (own - rival) / components.scale / 4
    if mask[action]:
        gain = max(gain, seen[action])
        lead = max(lead, seen[len(mask) + action])
    mask[action] = True
    seen[action] = gain
    seen[len(mask) + action] = lead


@compiled
def _offer_actions(
    position: Position, draft: Draft, moves: Array, seen: Array, mask: Array
) -> None:
    components = components_at(position.components)
    rooms = components.rooms
    turns = components.turns
    for move in moves[: list_with_gains(position, moves)]:
        if draft.origin == NO_ROOM:
            _offer(seen, mask, origin_of(move), move, components)
        elif _fits(draft, move):
            more = group_of(move) - draft.group
            if not more:
                _offer(seen, mask, rooms + turns + destination_of(move), move, components)
            for offset in range(turns):
                if count_of(more, _colour_at(position, position.turn, offset)):
                    _offer(seen, mask, rooms + offset, move, components)


@inlined
def _put(seen: Array, at: int, value: float) -> int:
    """Write one number of an observation, and return the index of the next."""
    seen[at] = value
    return at + 1


@compiled
def _put_palace(position: Position, turn: int, draft: Draft, seen: Array, at: int) -> int:
    components = components_at(position.components)
    for room in range(components.rooms):
        at = _put(seen, at, room == draft.origin)
    for offset in range(components.turns):
        at = _put(seen, at, count_of(draft.group, _colour_at(position, turn, offset)) / 2)
    for offset in range(components.turns):
        colour = _colour_at(position, turn, offset)
        for room in range(components.rooms):
            at = _put(seen, at, count_of(position.board[room], colour) / 2)
    for offset in range(components.turns):
        colour = _colour_at(position, turn, offset)
        for room in range(components.rooms):
            at = _put(seen, at, components.home_distance[room, colour] / 8)
    return at


@compiled
def _put_cards(position: Position, turn: int, seen: Array, at: int) -> int:
    components = components_at(position.components)
    for offset in range(components.row):
        is_laid = offset < position.row_length
        card = position.row[offset]
        at = _put(seen, at, (is_laid and card != FACE_DOWN) * card / 4)
        at = _put(seen, at, is_laid and card == FACE_DOWN)
        at = _put(seen, at, is_laid)
    for offset in range(components.turns):
        colour = _colour_at(position, turn, offset)
        at = _put(seen, at, position.markers[colour] / components.target)
        at = _put(seen, at, position.hidden_counts[colour] / 2)
        at = _put(seen, at, (turn + offset) % components.turns == 0)
    return at


@compiled
def _put_threats(position: Position, turn: int, seen: Array, at: int) -> int:
    work = new_rating()
    turns = components_at(position.components).turns
    for offset in range(turns):
        colour = _colour_at(position, turn, offset)
        work.turn_facts.offset[colour] = offset
        work.turn_facts.colour[offset] = colour
    find_threats(work, position)
    for mover in range(turns):
        for scorer in range(turns):
            numbers = field(work.threats[mover], scorer)
            for bit in range(4):
                at = _put(seen, at, numbers >> bit & 1)
    return at


@entry(
    array_of(SLOT), array_of(DRAFT), array_of("i8"), array_of("f4", 2), array_of("?", 2), WORKSPACE
)
def observe(
    slots: Records[SlotState],
    drafts: Records[Draft],
    seats: Array,
    views: Array,
    masks: Array,
    workspace: Workspace,
) -> None:
    """Write each game's observation vector into `views`, and its allowed actions into `masks`.

    Both must start as zeros. `seats` says whose view to take in each game of `slots`, and `drafts`
    holds the partly chosen moves. The function `blocks` lists the parts of an observation.
    """
    for game in range(len(slots)):
        position = slots[game].game.position
        seat = seats[game]
        seen = views[game]
        components = components_at(position.components)
        turn = position.turn + 0  # The sum widens it from a byte.
        while turn % components.players != seat:  # on to the seat's next colour
            turn = (turn + 1) % components.turns
        is_to_move = position.seat == seat and not position.over
        if is_to_move:
            _offer_actions(position, drafts[game], workspace.moves[LEVELS], seen, masks[game])
        at = _put_palace(position, turn, drafts[game], seen, 2 * masks.shape[1])
        at = _put_threats(position, turn, seen, _put_cards(position, turn, seen, at))
        discarded = 0
        for offset in range(position.discard_count):
            discarded += position.discards[offset]
        at = _put(seen, at, slots[game].game.secrets.hidden_points[seat] / components.target)
        at = _put(seen, at, position.round / components.max_rounds)
        at = _put(seen, at, position.last_round)
        at = _put(seen, at, is_to_move)
        at = _put(seen, at, position.discard_count / 16)
        at = _put(seen, at, discarded / 32)
        for offset in range(at):
            seen[offset] = min(BOUND, max(-BOUND, seen[offset]))


@entry(array_of(SLOT), array_of("i8", 2))
def read_scores(slots: Records[SlotState], scores: Array) -> None:
    for game in range(len(slots)):
        for seat in range(scores.shape[1]):
            scores[game, seat] = score_of(slots[game].game, seat)


class Steps:
    """Lets an agent build each move from several actions, in each of the games in `slots`.

    It keeps the partly chosen moves, and computes the observations and the action masks.
    """

    def __init__(self, notation: Notation, slots: Array) -> None:
        self.notation = notation
        self.slots = slots
        self.width = sum(blocks(notation).values())
        self.actions = action_count(notation)
        self._no_drafts = np.array([(NO_ROOM, 0)] * len(slots), DRAFT)
        self.drafts = self._no_drafts.copy()
        self.masks = np.zeros((len(slots), self.actions), bool)

    def observe(self, seats: Array, onlooker: bool = False) -> Array:
        """Return an array [game, feature] of what the seat `seats[game]` sees in each game.

        This also updates `masks`, the allowed actions. Set `onlooker` for seats that are not to
        move: then partly chosen moves are hidden, and `masks` is not changed.
        """
        views = np.zeros((len(self.slots), self.width), np.float32)
        masks = np.zeros_like(self.masks)
        drafts = self._no_drafts if onlooker else self.drafts
        observe.call(self.slots, drafts, seats, views, masks, scratch.workspace)
        if not onlooker:
            self.masks[:] = masks
        return views

    def drop_drafts(self, indexes: Array) -> None:
        """Discard the partly chosen move (its room and samurai) of each game at `indexes`."""
        self.drafts[indexes] = self._no_drafts[indexes]

    def checked(self, given: Any) -> Array:
        """Return the actions as an array, one for each game, or raise if one is not allowed."""
        actions = np.asarray(given)
        count = len(self.slots)
        if actions.dtype.kind not in "iu" or actions.size != count:
            raise InputError(f"{quoted(given)} is no action. Give a whole number for each game.")
        actions = actions.astype(np.int64).reshape(count)
        exists = (actions >= 0) & (actions < self.actions)
        allowed = exists & self.masks[np.arange(count), np.where(exists, actions, 0)]
        if not allowed.all():
            game = int(allowed.argmin())
            action = int(actions[game])
            choices = np.flatnonzero(self.masks[game]).tolist()
            meaning = describe_action(self.notation, action) if exists[game] else "no such action"
            where = f" in game {game}" if count > 1 else ""
            fix = f"Pick one of {choices}, as the mask says." if choices else "Call reset first."
            raise InputError(f"Action {action} ({meaning}) is masked{where}. {fix}")
        return actions

    def take(self, actions: Array) -> None:
        """Add one action to each game's partly chosen move. They must have passed `checked`."""
        take_steps.call(self.slots, self.drafts, actions, scratch.workspace)
