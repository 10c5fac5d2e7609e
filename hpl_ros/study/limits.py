"""Holding a result to the limits that operators have added."""

from collections.abc import Iterable

from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult


def limit_results(limits: Iterable[PeakLimit], run: Performance) -> list[RequirementResult]:
    return [
        RequirementResult(
            f"peak_{each.quantity}",
            each.signal,
            each.most,
            each.peak(run),
            each.unit(run.signals),
            each.peak(run) <= each.most,
            run.scenario,
        )
        for each in limits
        if each.most is not None
    ]


def limit_miss(
    limits: Iterable[PeakLimit], run: Performance, baseline: Performance | None
) -> str | None:
    """Return which limits a performance misses. Given a baseline, only those where it is worse."""
    limits = [each for each in limits if baseline is None or each.peak(run) > each.peak(baseline)]
    return "; ".join(str(each) for each in limit_results(limits, run) if not each.met) or None
