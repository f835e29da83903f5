"""The compiled game loop, which plays a batch's games until each ends or needs Python to move."""

from typing import Annotated

import numpy as np
from numba import int64

from takamatsu.engine.cards import sample
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.heartbeat import HURRY, MOVE, NUMBER, PULSE, SEAT
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import call_strategy, components_at, game_at
from takamatsu.engine.layout import (
    MAX_SEATS,
    WORKSPACE,
    Array,
    GameState,
    Int32,
    Int64,
    Records,
    Stream,
    Workspace,
    dtype_of,
)
from takamatsu.engine.moves import LEGAL, IllegalMove, faults_of, with_gain
from takamatsu.engine.streams import open_stream
from takamatsu.engine.turns import deal_or_go_on, marker_points, play

NEVER = np.iinfo(np.int32).max
VACANT = -1


class ScheduledGame:
    """A scheduled game: its deal and who sits where, and its result once it has been played."""

    number: Int64
    deal: Int64
    # A move to try at the queue's `start`, or 0. The cards that its maker cannot know are dealt
    # afresh, and it is played before anyone is asked.
    forced_move: Int64
    entrants: Annotated[Array, "i2", MAX_SEATS]
    forfeit_at: Annotated[Array, "i4", MAX_SEATS]  # the move from which the seat is no longer asked
    order: Annotated[Array, "i1", MAX_SEATS]
    markers: Annotated[Array, "i4", MAX_SEATS]
    hidden_points: Annotated[Array, "i4", MAX_SEATS]
    moves: Int32  # 0 until it is played
    capped: bool  # whether `max_rounds` stopped it


class PlayerWiring:
    """The record that tells the game loop how to get one player's moves."""

    pick: Int64  # the address of a compiled `pick`, or 0 if Python is to be asked
    parameters: Int64  # the address of its `self`
    trusted: bool  # whether its moves go unchecked, as those of a built-in do
    sees_end: bool  # whether its finished games stay in their slots until Python has seen them


class SlotState:
    """A slot of a batch, which holds one game in progress and is then reused for the next."""

    game_index: Int64  # among the scheduled games, or VACANT
    reply: Int64  # Python's move for the seat that waits, or NO_MOVE
    game: GameState
    players: Annotated[Array, "u2", MAX_SEATS]  # by seat, the index of its `PlayerWiring`
    streams: Annotated[Records[Stream], MAX_SEATS]
    forfeit_at: Annotated[Array, "i4", MAX_SEATS]
    stays: bool  # whether the game keeps the slot after it has ended


class Queue:
    """The state that a batch's games share: addresses, seeds, and which games are yet to start.

    Those are the scheduled games from index `next` up to `stop`.
    """

    components: Int64  # the address of the `Components`; see `Batch.claim`
    start: Int64  # the address of a game from which all start, or 0
    deal_key: Int64
    seat_key: Int64
    next: Int64
    stop: Int64
    unit: Int64  # When asked to hurry, stop before a game whose number is a multiple of this.


SCHEDULED_GAME = dtype_of(ScheduledGame)
PLAYER = dtype_of(PlayerWiring)
SLOT = dtype_of(SlotState)
QUEUE = dtype_of(Queue)


@compiled
def _begin(
    slot: SlotState, queue: Queue, scheduled_game: ScheduledGame, players: Records[PlayerWiring]
) -> None:
    deal_or_go_on(slot.game, queue.components, queue.start, queue.deal_key, scheduled_game.deal)
    slot.stays = False
    slot.reply = NO_MOVE
    if scheduled_game.forced_move:
        position = game_at(queue.start).position
        stream = slot.streams[0]
        open_stream(stream, queue.deal_key, scheduled_game.deal)
        sample(slot.game, position, position.seat, stream)
        slot.reply = scheduled_game.forced_move
    for seat in range(components_at(queue.components).players):
        slot.players[seat] = scheduled_game.entrants[seat]
        slot.forfeit_at[seat] = scheduled_game.forfeit_at[seat]
        slot.stays |= players[slot.players[seat]].sees_end
        open_stream(slot.streams[seat], queue.seat_key, scheduled_game.number * MAX_SEATS + seat)


@compiled
def note_result(game: GameState, scheduled_game: ScheduledGame) -> None:
    position = game.position
    for turn in range(MAX_SEATS):
        scheduled_game.order[turn] = position.order[turn]
        scheduled_game.hidden_points[turn] = game.secrets.hidden_points[turn]
        if turn < components_at(position.components).players:
            scheduled_game.markers[turn] = marker_points(position, turn)
    scheduled_game.moves = position.move_count
    scheduled_game.capped = not position.last_round


_GAMES = QUEUE, array_of(SLOT), array_of(SCHEDULED_GAME), array_of(PLAYER)


@entry(*_GAMES, int64)
def begin_in(
    queue: Queue,
    slots: Records[SlotState],
    scheduled: Records[ScheduledGame],
    players: Records[PlayerWiring],
    index: int,
) -> None:
    """Start the game `scheduled[index]` in `slots[index]`, replacing any game in progress there."""
    _begin(slots[index], queue, scheduled[index], players)
    slots[index].game_index = index


@entry(*_GAMES, array_of("i8", 2), array_of("i8"), WORKSPACE, nogil=True, _nrt=False)
def advance(
    queue: Queue,
    slots: Records[SlotState],
    scheduled: Records[ScheduledGame],
    players: Records[PlayerWiring],
    log: Array,
    heartbeat: Array,
    workspace: Workspace,
) -> int:
    """Play every slot's game as far as possible, and return how many now wait for Python.

    That count includes finished games that keep their slots. A vacant slot takes the next game of
    the queue, unless `heartbeat` has asked for an early stop. Game `i` logs its moves, with their
    gains, in row `i % len(log)`. If `log` has no rows, nothing is logged.
    """
    waiting = 0
    for index in range(len(slots)):
        slot = slots[index]
        position = slot.game.position
        position.components = queue.components  # Another process may have moved here last.
        while True:
            if slot.game_index == VACANT:
                if queue.next == queue.stop:
                    break
                scheduled_game = scheduled[queue.next]
                if heartbeat[HURRY] and queue.next and scheduled_game.number % queue.unit == 0:
                    break
                _begin(slot, queue, scheduled_game, players)
                slot.game_index = queue.next
                queue.next += 1
            seat = position.seat
            heartbeat[PULSE] += 1
            heartbeat[NUMBER] = scheduled[slot.game_index].number
            heartbeat[SEAT] = seat
            heartbeat[MOVE] = position.move_count
            player = players[slot.players[seat]]
            if slot.reply == NO_MOVE:
                if (
                    position.over
                    | (player.pick == 0)
                    | (position.move_count >= slot.forfeit_at[seat])
                ):
                    waiting += 1
                    break
                stream = slot.streams[seat]
                slot.reply = call_strategy(
                    player.pick, player.parameters, position, stream, workspace
                )
            if not player.trusted and faults_of(position, slot.reply) != LEGAL:
                raise IllegalMove
            if len(log):
                log[slot.game_index % len(log), position.move_count] = with_gain(
                    position, slot.reply
                )
            play(slot.game, slot.reply)
            slot.reply = NO_MOVE
            if position.over:
                note_result(slot.game, scheduled[slot.game_index])
                if not slot.stays:
                    slot.game_index = VACANT
    return waiting
