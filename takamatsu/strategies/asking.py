"""Asking a strategy of any kind for one move, in this process."""

import numpy as np

from takamatsu.engine.entries import ask
from takamatsu.engine.layout import POSITION, scratch
from takamatsu.engine.loop import TABLE
from takamatsu.errors import InputError
from takamatsu.game.move import Move
from takamatsu.game.view import View, stream_from
from takamatsu.strategies.base import Strategy
from takamatsu.strategies.bots import Bot
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.features import reply_by_rating
from takamatsu.strategies.resolving import StrategySource, resolve_one


def strategy(source: StrategySource) -> Strategy:
    """Any STRATEGY as an object with `choose(view)`. Its chance comes from `view.rng`."""
    return ready(resolve_one(source))


def ready(entrant: Entrant) -> Strategy:
    bot = Bot(entrant)
    player: Strategy = bot.instance if bot.kind == "python" else _Asked(bot)
    return player


class _Asked(Strategy):
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def __deepcopy__(self, memo: object) -> "_Asked":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return ready, (self._bot.entrant,)

    def choose(self, view: View) -> Move:
        if not view.moves:
            raise InputError("There is no move to choose: it is not this seat's turn.")
        box, state = view._seat.box, view.rng.getrandbits(64)
        if self._bot.kind == "compiled":
            position, stream = bytearray(view._position), stream_from(state)
            code = ask.call(*self._bot.addresses, position, stream, scratch.workspace)
        else:
            tables = np.zeros(1, TABLE)
            tables["game"]["position"] = np.frombuffer(view._position, POSITION)
            tables["streams"]["state"] = state
            reply_by_rating(self._bot.instance, box, tables, np.zeros(1, np.int64))
            code = int(tables["reply"][0])
        for move in box.moves(view._position):
            if box.code(move) == code:
                return move
        raise InputError(f"{self._bot.entrant.label}: {box.explain(view._position, code)}")
