"""What a hint means: a fall in some metrics, which should lower the judge's cost."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.feedback import HINT_KINDS, Hint, HintKind
from hpl_ros.learners.taste import criteria
from hpl_ros.learners.taste.criteria import Criterion
from hpl_ros.learners.taste.features import LOG_OFFSET, Features
from hpl_ros.learners.taste.likelihood import HintChoice
from hpl_ros.performance import Performance

# The share by which each word lowers the metrics of each criterion.
MEANINGS: dict[HintKind, dict[Criterion, float]] = {
    "faster": {
        criteria.ERROR: 0.2,
        criteria.PEAK_ERROR: 0.2,
        criteria.LATE_ERROR: 0.15,
        criteria.SETTLING: 0.15,
        criteria.RISE: 0.2,
        criteria.DURATION: 0.2,
    },
    "calmer": {
        criteria.SPEED: 0.2,
        criteria.PEAK_SPEED: 0.2,
        criteria.JERK: 0.2,
        criteria.RINGING: 0.1,
    },
    "less_overshoot": {
        criteria.OVERSHOOT: 0.35,
        criteria.RINGING: 0.2,
        criteria.LATE_ERROR: 0.1,
        criteria.SETTLING: 0.1,
        criteria.ERROR: 0.03,
    },
    "less_effort": {criteria.EFFORT: 0.2, criteria.PEAK_EFFORT: 0.2, criteria.EFFORT_RATE: 0.2},
    "smoother": {criteria.JERK: 0.25, criteria.EFFORT_RATE: 0.25, criteria.PEAK_EFFORT: 0.1},
}
HABIT_PRIOR = 20.0  # imagined earlier uses of each word
MOMENT_WINDOW = 0.05  # the share of a performance, either side of a moment, that it covers
CLEAR_ACTIVITY = 0.6  # of its own peak; a signal that is less active than this is not meant


def located(hint: Hint, run: Performance | None) -> Hint:
    """Return a hint about a moment as one about the signal that is most active then."""
    if hint.at is None or hint.signal or run is None:
        return hint
    signals = {
        "faster": run.output_error,
        "less_overshoot": run.output_error,
        "less_effort": run.effort - run.effort.mean(axis=0),
    }
    size = np.abs(signals.get(hint.kind, run.rates))
    near = np.abs(run.time - hint.at) <= MOMENT_WINDOW * np.ptp(run.time)
    activity = size[near].max(axis=0, initial=0) / (size.max(axis=0) + 1e-12)
    if not activity.size or activity.max() < CLEAR_ACTIVITY:
        return hint
    names = run.signals.names("effort" if hint.kind == "less_effort" else "output")
    return Hint(hint.kind, names[int(activity.argmax())], hint.at)


def hint_choices(
    features: Features, row: Vector, hints: Sequence[Hint], earlier: Sequence[Hint]
) -> list[HintChoice]:
    """Return the evidence in the hints about one performance, given the judge's earlier hints."""
    named, choices = {hint.kind for hint in hints}, []
    for hint in dict.fromkeys(hints):
        kinds = [hint.kind, *(kind for kind in HINT_KINDS if kind not in named)]
        falls = np.array([_fall(features, kind) for kind in kinds])
        # A word that this judge always uses says less each time.
        uses = np.array([HABIT_PRIOR + sum(e.kind == kind for e in earlier) for kind in kinds])
        choices.append(HintChoice(_changed(row, falls), float(uses[0] / uses.sum())))
        share = features.shares_of(hint.signal, row)
        if (falls[0] * share).any() and (falls[0] * (1 - share)).any():
            choices.append(HintChoice(_changed(row, falls[0] * np.array([share, 1 - share])), 0.5))
    return choices


def improvement(features: Features, hint: Hint, before: Vector, after: Matrix) -> Vector:
    """Return the mean fall in the logarithms of a hint's metrics, from one row to each of many."""
    weights = _fall(features, hint.kind) * features.minimise_prior
    if (of_signal := weights * (features.shares_of(hint.signal, before) == 1)).any():
        weights = of_signal
    return np.asarray((before - after)[:, : len(weights)] @ weights / (weights.sum() + 1e-12))


def _fall(features: Features, kind: HintKind) -> Vector:
    return np.array([MEANINGS[kind].get(each, 0.0) for each in features.metric_set.criteria])


def _changed(row: Vector, falls: Matrix) -> Matrix:
    """Return a row of features, and then that row after each fall in its metrics."""
    rows, count = np.tile(row, (1 + len(falls), 1)), falls.shape[1]
    ratios = np.maximum(np.exp(row[:count]) - LOG_OFFSET, 0)
    rows[1:, :count] += np.log((ratios * (1 - falls) + LOG_OFFSET) / (ratios + LOG_OFFSET))
    return rows
