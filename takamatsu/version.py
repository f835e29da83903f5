"""The versions of the package, of its file formats, and of the games that a seed gives."""

VERSION = "0.3.0"

FORMAT = 1
"""The version of the file formats of runs, records, rulesets and experiments."""

PLAY_VERSION = 1
"""The version of the games that a seed gives. It goes up only to correct a wrong result."""
