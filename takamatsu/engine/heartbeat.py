"""The heartbeat: shared memory in which a worker says what it is doing.

From it the parent can name a hang or a crash. The parent writes only HURRY, and clears the rest
between jobs.
"""

PULSE, NUMBER, SEAT, MOVE, HURRY, PHASE, COMPILING, HEARTBEAT_FIELDS = range(8)

# The values of PHASE.
IDLE, LOADING, ONE_GAME, MANY_GAMES = range(4)
