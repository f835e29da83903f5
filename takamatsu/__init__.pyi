from . import charts as charts
from . import envs as envs
from . import kernel as kernel
from .errors import InputError as InputError
from .errors import RunError as RunError
from .game.game import Game as Game
from .game.game import View as View
from .game.move import Move as Move
from .plugins.kinds import strategy as strategy
from .strategies.base import CompiledStrategy as CompiledStrategy
from .strategies.base import RatingStrategy as RatingStrategy
from .strategies.base import Strategy as Strategy
from .tools.balance.balance import balance as balance
from .tools.check.check import check as check
from .tools.compare.compare import compare as compare
from .tools.league.league import league as league
from .tools.review.review import review as review
from .tools.tournament.run import Run as Run
from .tools.tournament.run import load as load
from .tools.tournament.tournament import resume as resume
from .tools.tournament.tournament import tournament as tournament
from .tools.train.train import train as train

__version__: str
