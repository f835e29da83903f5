"""A tournament simulator and strategy analysis toolkit for the board game Takamatsu.

The public interface is the names in `__init__.pyi`. Each is imported when first used, so that
`takamatsu-sim --help` never waits for numba or pandas.
"""

import lazy_loader

from takamatsu.version import VERSION

__version__ = VERSION
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("charts", "envs", "kernel")]
