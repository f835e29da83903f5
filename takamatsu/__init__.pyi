from . import charts as charts
from . import envs as envs
from . import kernel as kernel
from .errors import InputError as InputError
from .errors import RunError as RunError
from .game.game import Game as Game
from .game.game import View as View
from .game.move import Move as Move
from .run.results import Run as Run
from .run.results import load as load
from .run.tournament import resume as resume
from .run.tournament import tournament as tournament
from .strategies.base import CompiledStrategy as CompiledStrategy
from .strategies.base import RatingStrategy as RatingStrategy
from .strategies.base import Strategy as Strategy
from .strategies.kinds import strategy as strategy
from .study.balance.report import balance as balance
from .study.check import check as check
from .study.compare import compare as compare
from .study.review.review import review as review
from .study.train.train import train as train

__version__: str
