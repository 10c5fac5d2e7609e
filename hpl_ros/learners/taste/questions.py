"""The next question: informative, visibly different, and an answer to the latest hint."""

from collections.abc import Callable, Sequence

import numpy as np

from hpl_ros.common.arrays import Indices, Mask, Matrix
from hpl_ros.errors import InvalidInput
from hpl_ros.learners.protocol import Question
from hpl_ros.learners.taste import acquisition, hints
from hpl_ros.learners.taste.dataset import Dataset, Labelled
from hpl_ros.learners.taste.features import distance
from hpl_ros.learners.taste.predictor import squared_distances
from hpl_ros.learners.taste.summary import PosteriorSummary

# A model of motion learns from any informative pair; a model of the vector, only from good ones.
EXPLORATION_WITH_FEATURES = 0.7
MIN_VISIBLE_DISTANCE = 0.1  # closer sides look alike, and are penalised
AFTER_TIE_FACTOR = 1.5  # on that distance, for each tie in a row
MOST_TIES = 2
LOOK_ALIKE_PENALTY = 1.0  # in regret, for each unit of distance
REPEAT_PENALTY = 10.0
# A pair counts as one that was skipped if each side is within this share of that pair's width.
SKIPPED_PAIR_RADIUS = 0.3
VISIBLE_ANSWER = 0.1  # the fall in the logarithms of a hint's metrics that answers it
ANSWERING_ROWS = 4  # added to the shortlist


def next_question(
    summary: PosteriorSummary,
    dataset: Dataset,
    choices: int,
    reuse: bool,
    normalise: Callable[[Matrix], Matrix],
    random: np.random.Generator,
) -> Question:
    outcomes, pool = summary.outcomes, summary.pool
    name = outcomes.shown[len(dataset.judgments) % len(outcomes.shown)]
    scenario = outcomes.scenarios.index(name)
    rows = acquisition.shortlist(summary.costs, outcomes.start_is_allowed, random)
    if not len(rows):
        raise InvalidInput("Every safe candidate that was found has aborted. Give a safe start.")
    required = [_best_recording(summary, dataset, scenario)] * reuse
    required += _answers_to_hints(summary, dataset.judgments[-1:])
    rows = acquisition.distinct(np.concatenate([rows, *required]))

    features = pool.features[rows, scenario]
    apart = np.array([distance(outcomes.features, row[None], features) for row in features])
    answers = [each.feedback.answer for each in dataset.judgments[: -MOST_TIES - 1 : -1]]
    ties = np.sum(np.cumprod([answer == "tie" for answer in answers]))
    alike = np.maximum(MIN_VISIBLE_DISTANCE * AFTER_TIE_FACTOR**ties - apart, 0)
    asked = _already_asked(normalise(pool.xs[rows]), dataset.judgments, normalise)
    sides = acquisition.Acquisition(
        summary.regret[rows],
        summary.by_scenario[rows, scenario],
        apart,
        LOOK_ALIKE_PENALTY * alike + REPEAT_PENALTY * (asked | np.eye(len(rows), dtype=bool)),
        summary.tastes.noise_scale,
        EXPLORATION_WITH_FEATURES if outcomes.features else 0,
    ).best(choices, [np.isin(rows, each) for each in required])
    # Otherwise the likeliest winner would tend to be on one side, and a judge could tell.
    return Question(pool.xs[rows[random.permutation(sides)]], name)


def _best_recording(summary: PosteriorSummary, dataset: Dataset, scenario: int) -> Indices:
    """Return the best row that has been performed in this scenario, if any has."""
    here = (each for each in dataset.shown if each.scenario == scenario)
    keys = {each.key for each in here if each.measured is not None or each.run}
    return _best_rows(summary, summary.among(keys), 1)


def _answers_to_hints(summary: PosteriorSummary, latest: Sequence[Labelled]) -> list[Indices]:
    """For each hint, return the best rows that plainly do as it asks, or as nearly as any can."""
    features, pool, found = summary.outcomes.features, summary.pool, []
    for judgment in (each for each in latest if each.feedback.hints and each.reliability > 0):
        scenario = judgment.sides[0].scenario
        hinted = summary.outcomes.predict(np.array([side.x for side in judgment.hinted]))
        for hint in judgment.feedback.hints if features and len(hinted) else ():
            assert features is not None
            falls = np.min(
                [
                    hints.improvement(features, hint, before, pool.features[:, scenario])
                    for before in hinted.features[:, scenario]
                ],
                axis=0,
            )
            enough = falls >= min(VISIBLE_ANSWER, falls.max() / 2)
            found.append(_best_rows(summary, enough & (falls > 0), ANSWERING_ROWS))
    return found


def _best_rows(summary: PosteriorSummary, eligible: Mask, count: int) -> Indices:
    ranked = np.argsort(summary.regret.mean(axis=1))
    return ranked[eligible[ranked] & ((ranked > 0) | summary.outcomes.start_is_allowed)][:count]


def _already_asked(
    points: Matrix, judgments: Sequence[Labelled], normalise: Callable[[Matrix], Matrix]
) -> Mask:
    """Return (points, points): which were asked together, or are like two that were skipped."""
    pairs = [
        (one.x, other.x, each.feedback.answer == "skip")
        for each in judgments
        for place, one in enumerate(each.sides)
        for other in each.sides[:place]
    ]
    if not pairs:
        return np.zeros((len(points), len(points)), dtype=bool)
    first, second, skipped = map(np.array, zip(*pairs, strict=True))
    first, second = normalise(first), normalise(second)
    radius = skipped * SKIPPED_PAIR_RADIUS**2 * np.sum((first - second) ** 2, axis=1) + 1e-12
    near_first, near_second = (squared_distances(points, xs) <= radius for xs in (first, second))
    together: Mask = near_first @ near_second.T
    return together | together.T
