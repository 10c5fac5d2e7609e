"""What a budget buys with `taste`, which learns from the motion and so cannot be priced on a bowl.

The figures are those of the likest robot and space on which the learner has been measured.
"""

import csv
from dataclasses import dataclass
from math import log

from hpl_ros.needle.estimate import MEASURED, Span, trusted

ON_ROBOTS = MEASURED.with_name("robots.csv")
MEASURED_ACCURACY = 0.95
# A study spends about three judgments on known answers, and one on its closing pair.
OVERHEAD = 4


@dataclass(frozen=True)
class Budget:
    """A study's `judgments`, and the share of the possible gain, in log cost, that they buy.

    Attributes:
        like: the task and the space that were measured.
        extrapolated: whether that is another kind of space, a dimension more than twice or less
            than half as large, or a more careful judge.
    """

    judgments: int
    gain: Span
    like: str
    extrapolated: bool


def budgets(space: str, dimension: int, accuracy: float = 1.0) -> list[Budget]:
    """Return a few budgets. A more careless judge needs more, as in `estimates`."""
    runs = list(csv.DictReader(ON_ROBOTS.read_text().splitlines()))

    def unlikeness(run: dict[str, str]) -> tuple[bool, float]:
        return (run["space"] == "k") != (space == "k"), abs(log(int(run["dimension"]) / dimension))

    least = min(map(unlikeness, runs))
    slowing = max(1, (2 * MEASURED_ACCURACY - 1) / (2 * trusted(accuracy) - 1)) ** 2
    return [
        Budget(
            round(int(run["judgments"]) * slowing) + OVERHEAD,
            Span(*(float(run[part]) for part in ("low", "median", "high"))),
            f"{run['task']}, {run['space']}",
            extrapolated=run["space"] != space or least[1] > log(2) or slowing > 1.001,
        )
        for run in runs
        if unlikeness(run) == least
    ]
