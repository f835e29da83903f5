"""The one game loop: play until each game in flight has ended or waits for Python."""

import numpy as np

from takamatsu.engine.compiling import array_of, compiled, entry
from takamatsu.engine.gains import priced
from takamatsu.engine.groups import NO_MOVE
from takamatsu.engine.layout import (
    GAME,
    HURRY,
    MAX_SEATS,
    MOVE,
    NUMBER,
    PULSE,
    SEAT,
    STREAM,
    WORKSPACE,
    Array,
    Workspace,
    record,
)
from takamatsu.engine.machine import call_strategy, components_at, overwrite
from takamatsu.engine.moves import LEGAL, IllegalMove, faults_of
from takamatsu.engine.streams import open_stream
from takamatsu.engine.turns import deal, marker_points, play

NEVER = np.iinfo(np.int32).max
VACANT = -1

# A game to be played: who sits where, and then how it ended.
FIXTURE = record(
    number="i8",
    deal="i8",
    entrants=("i2", MAX_SEATS),
    forfeit_at=("i4", MAX_SEATS),  # the move from which the seat is no longer asked
    order=("i1", MAX_SEATS),
    markers=("i4", MAX_SEATS),
    hidden_points=("i4", MAX_SEATS),
    moves="i4",  # 0 until it is played
    capped="?",
)

# Addresses of a compiled `pick` and its parameters. Zero stands for a strategy in Python.
PLAYER = record(pick="i8", parameters="i8", built_in="?")

# A game in flight.
TABLE = record(
    fixture="i8",
    reply="i8",  # Python's move for the seat that waits
    game=GAME,
    players=(PLAYER, MAX_SEATS),
    streams=(STREAM, MAX_SEATS),
    forfeit_at=("i4", MAX_SEATS),
)

BATCH = record(
    components="i8",
    deal_key="i8",
    seat_key="i8",
    next="i8",  # the first fixture that has not begun
    stop="i8",
    least="i8",  # When hurried, stop before a game whose number is a multiple of this.
)


@compiled
def _begin(table: Array, batch: Array, fixture: Array, players: Array) -> None:
    deal(table.game, batch.components, batch.deal_key, fixture.deal, 0, 0)
    for seat in range(components_at(batch.components).players):
        overwrite(table.players[seat], players[fixture.entrants[seat]])
        table.forfeit_at[seat] = fixture.forfeit_at[seat]
        open_stream(table.streams[seat], batch.seat_key, fixture.number * MAX_SEATS + seat)


@compiled
def _finish(table: Array, fixture: Array) -> None:
    position = table.game.position
    for turn in range(MAX_SEATS):
        fixture.order[turn] = position.order[turn]
        fixture.hidden_points[turn] = table.game.secrets.hidden_points[turn]
        if turn < components_at(position.components).players:
            fixture.markers[turn] = marker_points(position, turn)
    fixture.moves = position.move_count
    fixture.capped = not position.last_round


@entry(
    BATCH,
    array_of(TABLE),
    array_of(FIXTURE),
    array_of(PLAYER),
    array_of("i8", 2),
    array_of("i8"),
    WORKSPACE,
    nogil=True,
    _nrt=False,
)
def advance(
    batch: Array,
    tables: Array,
    fixtures: Array,
    players: Array,
    log: Array,
    beacon: Array,
    workspace: Workspace,
) -> int:
    """Play on at every table, and return how many now wait for Python.

    Fixture `i` logs its priced moves in row `i` of `log`, wrapping round; with no rows, none do.
    """
    waiting = 0
    for place in range(len(tables)):
        table = tables[place]
        position = table.game.position
        while True:
            if table.fixture == VACANT:
                if batch.next == batch.stop:
                    break
                fixture = fixtures[batch.next]
                if beacon[HURRY] and batch.next and fixture.number % batch.least == 0:
                    break
                _begin(table, batch, fixture, players)
                table.fixture = batch.next
                batch.next += 1
            seat = position.seat
            beacon[PULSE] += 1
            beacon[NUMBER] = fixtures[table.fixture].number
            beacon[SEAT] = seat
            beacon[MOVE] = position.move_count
            player = table.players[seat]
            if table.reply == NO_MOVE:
                if player.pick == 0 or position.move_count >= table.forfeit_at[seat]:
                    waiting += 1
                    break
                stream = table.streams[seat]
                table.reply = call_strategy(
                    player.pick, player.parameters, position, stream, workspace
                )
            if not player.built_in and faults_of(position, table.reply) != LEGAL:
                raise IllegalMove
            if len(log):
                log[table.fixture % len(log), position.move_count] = priced(position, table.reply)
            play(table.game, table.reply)
            table.reply = NO_MOVE
            if position.over:
                _finish(table, fixtures[table.fixture])
                table.fixture = VACANT
    return waiting
