"""Holding a result to the limits that operators have added, in each scenario that is shown."""

from collections.abc import Collection, Sequence
from typing import Any

from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance
from hpl_ros.problem import Failure, RequirementResult
from hpl_ros.study.archive import Archive
from hpl_ros.study.storage.events import Candidate
from hpl_ros.trial import NOMINAL, Parameters, Trial


class OperatorLimits:
    """Judges a candidate by its own nominal run, and by simulations of the other scenarios."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def results(self, seen: Candidate) -> list[RequirementResult]:
        """Return each limit beside a performed candidate's highest peak."""
        runs = self._runs(seen) if self._limits else []
        return [_result(each, runs) for each in self._limits]

    def keeps(self, seen: Candidate, limit: PeakLimit) -> bool:
        return limit.most is not None and _result(limit, self._runs(seen)).met

    def excess(self, seen: Candidate) -> float:
        """Return a performed candidate's largest peak over its limit; above 1 is a miss."""
        return max(map(self.excess_in, self._runs(seen))) if self._limits else 0.0

    def excess_in(self, run: Performance) -> float:
        return max((each.peak(run) / each.most for each in self._limits if each.most), default=0)

    def failure(self, trial: Trial[Any], run: Performance) -> Failure | None:
        """Return the run that is furthest beyond a limit, if any is, given the nominal one."""
        if not self._limits:
            return None
        performed = [(trial, run), *self._elsewhere(trial.parameters)]
        trial, run = max(performed, key=lambda each: self.excess_in(each[1]))
        results = (_result(each, [run]) for each in self._limits)
        missed = "; ".join(str(each) for each in results if not each.met)
        reason = f"in the scenario '{run.scenario}', {missed}"
        return Failure(trial, run, reason) if missed else None

    @property
    def _limits(self) -> Collection[PeakLimit]:
        return self._archive.history.timeline.limits.values()

    def _runs(self, seen: Candidate) -> list[Performance]:
        others = self._elsewhere(self._archive.parameters(seen))
        return [self._archive.recall(seen), *(run for _, run in others)]

    def _elsewhere(self, parameters: Parameters) -> list[tuple[Trial[Any], Performance]]:
        problem = self._archive.problem
        trials = [Trial(parameters, 0, name) for name in problem.shown if name != NOMINAL]
        return [(each, problem.simulator(each)) for each in trials if problem.simulator]


def _result(limit: PeakLimit, runs: Sequence[Performance]) -> RequirementResult:
    assert limit.most is not None
    run = max(runs, key=limit.peak)
    peak, name, unit = limit.peak(run), f"peak_{limit.quantity}", limit.unit(run.signals)
    return RequirementResult(
        name, limit.signal, limit.most, peak, unit, peak <= limit.most, run.scenario
    )
