"""Whether two judges disagree beyond their own noise, and on what: a permutation test.

For each metric, a judge's score is z = sum(y r) / sqrt(sum(r^2)) over their answers, where y is +1
for A and -1 for B, and r is the signed rank of log(metric of B / metric of A). A positive z is a
liking for less. Noise shrinks z but does not change its sign, so the statistic is the largest gap
|z1 - z2| among the metrics on which they lean opposite ways. Its null distribution comes from
permuting the answers between the two judges: within a pair that both answered, and among the
pairs that only one did.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector, rms
from hpl_ros.common.seeds import stream
from hpl_ros.performance import Performance
from hpl_ros.study.archive import Archive
from hpl_ros.study.reliability import WeightedAnswer

SIGNIFICANCE = 0.05  # shared among all pairs of judges
PERMUTATIONS = 2000
LEAST_SCORE = 1.0  # a judge whose |z| is smaller leans neither way
FEWEST_ANSWERS = 5  # of a judge
MOST_ANSWERS = 120  # the latest, of each judge
MOST_JUDGES = 5  # those with most answers

# By pair number: +1 for A or -1 for B, and the log ratio of each metric.
_Choices = dict[int, tuple[int, dict[str, float]]]


@dataclass(frozen=True)
class Disagreement:
    """Two judges, the metrics of which each wants less than the other does, and the p-value."""

    judges: tuple[str, str]
    wants_less: tuple[list[str], list[str]]
    p_value: float

    def __str__(self) -> str:
        likings = [
            f"{judge!r} picks the side with less {' and '.join(names)}, and {other!r} with more."
            for judge, other, names in zip(
                self.judges, self.judges[::-1], self.wants_less, strict=True
            )
            if names
        ]
        first, second = self.judges
        return " ".join([f"{first!r} and {second!r} disagree beyond their own noise.", *likings])


class DisagreementTest:
    """Tests a study's judges as its answers come in. It simulates nothing."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._metrics = archive, cache(self._measure)

    def disagreements(self) -> list[Disagreement]:
        choices = self._choices() if len(self._archive.reliability.operators) > 1 else {}
        names = sorted(choices, key=lambda name: -len(choices[name]))[:MOST_JUDGES]
        couples = list(combinations(sorted(names), 2))
        found = (compare_judges({name: choices[name] for name in two}) for two in couples)
        return [each for each in found if each.p_value <= SIGNIFICANCE / len(couples)]

    def _choices(self) -> dict[str, _Choices]:
        """Return each judge's answers as they are counted, where both sides' samples are stored."""
        choices: dict[str, _Choices] = defaultdict(dict)
        for item in reversed(self._archive.reliability.evidence):
            if isinstance(item, WeightedAnswer) and item.source and item.feedback.choice:
                own, pair = choices[item.source.operator], item.pair
                # Of three or four sides, the chosen one and the first other.
                sides, answer = item.feedback.pairwise(len(pair.candidates))[0]
                if len(own) == MOST_ANSWERS:
                    continue
                a, b = (self._metrics(pair.candidates[side].key) for side in sides)
                if a and b:
                    ratios = {name: b[name] - a[name] for name in a}
                    own[pair.number] = (1 if answer == "a" else -1), ratios
        return {name: own for name, own in choices.items() if len(own) >= FEWEST_ANSWERS}

    def _measure(self, key: str) -> dict[str, float]:
        run = self._archive.journal.performance(key, self._archive.signals)
        return _log_metrics(run) if run and not run.aborted else {}


def compare_judges(choices: dict[str, _Choices]) -> Disagreement:
    """Test two judges. The result is a disagreement only if its p-value is small."""
    (first, ones), (second, others) = choices.items()
    shared = sorted(ones.keys() & others.keys())
    answers = [own[number] for own in (ones, others) for number in shared]
    alone = [[own[n] for n in sorted(own.keys() - set(shared))] for own in (ones, others)]
    answers += alone[0] + alone[1]
    names = list(answers[0][1])
    ratios = np.array([[y * each[name] for name in names] for y, each in answers])
    ranks = np.sign(ratios) * (np.abs(ratios)[:, None] >= np.abs(ratios)).sum(axis=1)

    rng = stream(0, "disagreement")
    kept = rng.random((PERMUTATIONS, len(shared))) < 0.5
    given = np.arange(len(alone[0]) + len(alone[1])) < len(alone[0])
    permuted = rng.permuted(np.tile(given, (PERMUTATIONS, 1)), axis=1)
    # The first row is the answers as they were given.
    kept[0], permuted[0] = True, given
    is_first = np.hstack([kept, ~kept, permuted])
    one, other = _scores(ranks, is_first), _scores(ranks, ~is_first)
    opposed = (one * other < 0) & (np.minimum(np.abs(one), np.abs(other)) >= LEAST_SCORE)
    gaps: Matrix = (one - other) * opposed
    largest: Vector = np.abs(gaps).max(axis=1)
    # The largest gap is named, and any other that would be significant by itself.
    threshold = min(largest[0], np.quantile(largest, 1 - SIGNIFICANCE))
    less, more = ([names[i] for i in np.flatnonzero(s * gaps[0] >= threshold)] for s in (1, -1))
    return Disagreement((first, second), (less, more), float(np.mean(largest >= largest[0] - 1e-9)))


def _scores(ranks: Matrix, chosen: Mask) -> Array:
    """Return z, (permutations, metrics), for the answers that each permutation gives a judge."""
    return np.asarray(chosen @ ranks / np.sqrt(np.maximum(chosen @ ranks**2, 1)))


def _log_metrics(run: Performance) -> dict[str, float]:
    """Return the logarithm of each metric. Signals of one unit are measured together."""
    outputs = [signal.unit for signal in run.signals.state if signal.role == "output"]
    efforts = [signal.unit for signal in run.signals.effort]
    measures = (
        ("RMS error", outputs, run.output_error, rms),
        ("RMS effort", efforts, run.effort, rms),
        ("peak effort", efforts, np.abs(run.effort), np.max),
        ("chatter", efforts, np.diff(run.effort, axis=0), rms),
    )
    return {
        name + f" ({unit})" * (bool(unit) and len(set(units)) > 1): float(
            np.log(measure(signal[:, np.array(units) == unit]) + 1e-300)
        )
        for name, units, signal, measure in measures
        for unit in dict.fromkeys(units)
    }
