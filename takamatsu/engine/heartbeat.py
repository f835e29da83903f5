"""The fields of the heartbeat: shared memory in which a worker says what it is doing.

From it the parent can tell which game and seat hung or crashed. The parent writes only HURRY, which
asks the worker to stop early, and clears the other fields between jobs.
"""

PULSE, NUMBER, SEAT, MOVE, HURRY, PHASE, COMPILING, HEARTBEAT_FIELDS = range(8)

# The values of PHASE.
IDLE, LOADING, ONE_GAME, MANY_GAMES = range(4)
