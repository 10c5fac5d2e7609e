"""The next question: informative, visibly different, and an answer to the latest hint."""

from collections.abc import Callable, Sequence

import numpy as np

from hpl_ros.common.arrays import Indices, Mask, Matrix
from hpl_ros.errors import InvalidInput
from hpl_ros.learners.protocol import Question
from hpl_ros.learners.taste import acquisition, hints
from hpl_ros.learners.taste.dataset import Dataset, Labelled
from hpl_ros.learners.taste.features import coordinates
from hpl_ros.learners.taste.predictor import squared_distances
from hpl_ros.learners.taste.summary import PosteriorSummary

INFORMATIVE_PAIRS = 6  # added to the shortlist, for each side after the first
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
    contenders = acquisition.shortlist(summary.costs, outcomes.start_is_allowed, random)
    if not len(contenders):
        raise InvalidInput("Every safe candidate that was found has aborted. Give a safe start.")
    recording = _recordings(summary, dataset, scenario)[: int(reuse)]
    required = [recording, *_answers_to_hints(summary, dataset.judgments[-1:], scenario)]
    # The search goes on from what has been shown, so each question performs a contender.
    required.append(contenders[~np.isin(contenders, recording)])
    points = coordinates(outcomes.features, pool.features[:, scenario])
    shown_costs, noise_scale = summary.by_scenario[:, scenario], summary.tastes.noise_scale
    informative = acquisition.informative(
        shown_costs,
        points,
        summary.regret[contenders],
        noise_scale,
        INFORMATIVE_PAIRS * (choices - 1),
    )
    rows = np.concatenate([contenders, informative, *(each[:ANSWERING_ROWS] for each in required)])
    rows = acquisition.distinct(rows[(rows > 0) | outcomes.start_is_allowed])

    apart = np.sqrt(squared_distances(points[rows], points[rows]))
    answers = [each.feedback.answer for each in dataset.judgments[: -MOST_TIES - 1 : -1]]
    ties = np.sum(np.cumprod([answer == "tie" for answer in answers]))
    alike = np.maximum(MIN_VISIBLE_DISTANCE * AFTER_TIE_FACTOR**ties - apart, 0)
    asked = _already_asked(normalise(pool.xs[rows]), dataset.judgments, normalise)
    sides = acquisition.Acquisition(
        summary.regret[rows],
        summary.regret[contenders],
        shown_costs[rows],
        apart,
        LOOK_ALIKE_PENALTY * alike + REPEAT_PENALTY * (asked | np.eye(len(rows), dtype=bool)),
        noise_scale,
        outcomes.exploration * (choices - 1),
    ).best(choices, [np.isin(rows, each) for each in required])
    # Otherwise the likeliest winner would tend to be on one side, and a judge could tell.
    return Question(pool.xs[rows[random.permutation(sides)]], name)


def _recordings(summary: PosteriorSummary, dataset: Dataset, scenario: int) -> Indices:
    """Return the rows that have been performed in this scenario, best first."""
    here = (each for each in dataset.shown if each.scenario == scenario)
    keys = {each.key for each in here if each.measured is not None or each.run}
    return _ranked(summary, summary.among(keys))


def _answers_to_hints(
    summary: PosteriorSummary, latest: Sequence[Labelled], scenario: int
) -> list[Indices]:
    """For each hint, rank the rows that plainly do as it asks, or as nearly as any can."""
    features, pool, found = summary.outcomes.features, summary.pool, []
    for judgment in (each for each in latest if each.feedback.hints and each.reliability > 0):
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
            found.append(_ranked(summary, enough & (falls > 0)))
    return found


def _ranked(summary: PosteriorSummary, eligible: Mask) -> Indices:
    ranked = np.argsort(summary.regret.mean(axis=1))
    return ranked[eligible[ranked] & ((ranked > 0) | summary.outcomes.start_is_allowed)]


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
