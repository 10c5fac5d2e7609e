"""The errors that users see. Each message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class HplError(Exception):
    """Base of every error that the command line prints without a traceback."""


class InvalidInput(HplError, ValueError):
    """A setting, an argument, a message or a file that cannot be used as it is."""


class UnstableGains(HplError):
    """Gains that would not hold the robot, or weights for which no such gains exist."""


class PluginError(HplError):
    """A user's own oracle, learner or simulator failed."""


class StudyError(HplError):
    """A study cannot be opened, written or continued."""


class MissingDependency(HplError):
    """Something optional has to be installed first."""


def choices(given: str, valid: Iterable[str]) -> str:
    """Return a sentence that lists the valid names, and the likeliest one if `given` is a typo."""
    names = list(valid)
    guess = "".join(f" Did you mean '{name}'?" for name in get_close_matches(given, names, n=1))
    return f"Choose from: {', '.join(names)}.{guess}"
