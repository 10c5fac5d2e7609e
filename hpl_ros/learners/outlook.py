"""What a learner expects of further answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outlook:
    """How far a study has come, by the learner's own model of the judge.

    Attributes:
        gained: the expected fall in log cost from the start to `best()`.
        remaining: the expected share of the whole possible gain that is still left, from 0 to 1.
        enough: whether so little is left that stopping is worth suggesting.
        cares: up to three phrases for what the judge seems to want, the clearest first.
    """

    gained: float
    remaining: float
    enough: bool
    cares: tuple[str, ...] = ()
