"""Turning answers into the rows of features that the likelihood is about."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector, rms
from hpl_ros.feedback import SIDES, Feedback, Hint
from hpl_ros.learners.taste.dataset import Dataset, Labelled, Shown
from hpl_ros.learners.taste.features import Features, distance
from hpl_ros.learners.taste.hints import hint_choices
from hpl_ros.learners.taste.likelihood import Choice, Testimony

# People err most in their slowest answers. The noise scale goes as this power of the time.
PACE_POWER = 0.5
PACE_RANGE = (0.75, 1.6)
FEWEST_TIMED = 3  # earlier answers, whose median is the judge's usual time
MOST_TIMED = 20
CARRIED_MISFIT = 1.5  # a factor on the distances of another motion, of which less is known


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each answer that says something. The first `carried` are from earlier studies."""

    answers: tuple[Testimony, ...] = ()
    carried: int = 0

    @property
    def ranks_anything(self) -> bool:
        """Whether any answer was more than a tie."""
        return any(each.kind != "tie" for answer in self.answers for each in answer.choices)

    @property
    def decisive(self) -> int:
        """How many of this study's own answers picked a side."""
        own = (answer.choices for answer in self.answers[self.carried :])
        return sum(len(choices) == 1 and choices[0].kind != "tie" for choices in own)

    def begins_with(self, other: "Evidence") -> bool:
        count = len(other.answers)
        if count > len(self.answers) or min(self.carried, count) != other.carried:
            return False
        times = ([each.seconds for each in one.answers[:count][:-1]] for one in (self, other))
        same = map(Testimony.says_the_same, self.answers, other.answers)
        return next(times) == next(times) and all(same)


def evidence(
    dataset: Dataset,
    features: Features | None,
    features_of: Callable[[Shown], Vector | None],
    start_in: Callable[[int], Vector],
) -> Evidence:
    """`start_in` returns the start's features in the scenario with this index."""

    def testimonies(judgments: Sequence[Labelled]) -> Iterator[Testimony]:
        hints: list[Hint] = []
        times: list[float] = []
        for judgment in judgments:
            feedback, rows = judgment.feedback, rows_of(judgment)
            if rows is None or not judgment.reliability or feedback.answer == "skip":
                continue
            if judgment.reliability < 0:
                feedback = feedback.mirrored(len(rows))
            start = start_in(judgment.sides[0].scenario if judgment.sides else 0)
            misfit = CARRIED_MISFIT if judgment.metrics else 1
            choices = _choices(features, feedback, rows, start, abs(judgment.reliability), misfit)
            hinted = rows[SIDES.index(feedback.choice)] if feedback.choice else rows.mean(axis=0)
            asked = hint_choices(features, hinted, feedback.hints, hints) if features else []
            pace = _pace(feedback.seconds, times)
            yield Testimony(tuple(choices), tuple(asked), pace, feedback.seconds)
            hints += feedback.hints
            times += [feedback.seconds] if feedback.seconds else []

    def rows_of(judgment: Labelled) -> Matrix | None:
        if judgment.metrics and features:
            return features.from_portable(judgment.metrics)
        rows = [None if side.aborted else features_of(side) for side in judgment.sides]
        return np.array(rows) if rows and all(row is not None for row in rows) else None

    carried = tuple(testimonies(dataset.carried))
    return Evidence((*carried, *testimonies(dataset.judgments)), len(carried))


def _choices(
    features: Features | None,
    feedback: Feedback,
    rows: Matrix,
    start: Vector,
    reliability: float,
    misfit: float,
) -> list[Choice]:
    def spread(rows: Matrix) -> float:
        one, other = np.transpose([*combinations(range(len(rows)), 2)])
        return misfit * rms(distance(features, rows[one], rows[other]))

    if feedback.answer == "both_bad":
        # This suggests that the start beats them all, but a judge may dislike the start as well.
        pairs = [np.array([start, row]) for row in rows]
        return [Choice(pair, "best", reliability / len(rows), spread(pair)) for pair in pairs]
    if feedback.choice is None:
        return [Choice(rows, "tie", reliability, spread(rows))]
    rows = np.roll(rows, -SIDES.index(feedback.choice), axis=0)
    much = feedback.strength == "much" and not feedback.worst
    return [Choice(rows, "worst" if feedback.worst else "best", reliability, spread(rows), much)]


def _pace(seconds: float | None, earlier: list[float]) -> float:
    if not seconds or len(earlier) < FEWEST_TIMED:
        return 1.0
    return float(np.clip((seconds / np.median(earlier[-MOST_TIMED:])) ** PACE_POWER, *PACE_RANGE))
