"""The hint that a simulated judge's own cost gives.

The judge imagines the performance changed as each word says, and names the change that would lower
its cost most. How large a change each word means differs from judge to judge. Only the word, and
perhaps one joint, leave this module.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.feedback import HINT_KINDS, Hint, HintKind
from hpl_ros.judges.costs import Cost
from hpl_ros.performance import Performance

CHANGE_RANGE = (0.15, 0.3)  # the share by which a word changes its signal
LEAST_GAIN = 0.01  # a share of the cost; a judge with less to gain has no hint
ONE_JOINT_SHARE = 0.8  # a joint that gives this much of the gain by itself is named
MOST_NAMED_JOINTS = 12
SMOOTHING_SHARE = 0.05  # of the performance: the window of the moving average


def true_hint(cost: Cost, run: Performance, seed: int) -> Hint | None:
    sizes = stream(seed, "meaning of the hints").uniform(*CHANGE_RANGE, len(HINT_KINDS))
    now, change = cost(run), dict(zip(HINT_KINDS, sizes, strict=True))
    gains = {kind: now - cost(_EDITS[kind](run, change[kind])) for kind in HINT_KINDS}
    kind = max(gains, key=gains.__getitem__)
    if not gains[kind] > LEAST_GAIN * abs(now):
        return None
    names = run.signals.names("effort" if kind == "less_effort" else "output")
    if kind != "smoother" and 1 < len(names) <= MOST_NAMED_JOINTS:
        for name, only in zip(names, np.eye(len(names)), strict=True):
            if now - cost(_EDITS[kind](run, change[kind] * only)) > ONE_JOINT_SHARE * gains[kind]:
                return Hint(kind, name)
    return Hint(kind)


def _faster(run: Performance, change: Vector) -> Performance:
    return _moved(run, -change * run.output_error * ~_past_target(run))


def _less_overshoot(run: Performance, change: Vector) -> Performance:
    return _moved(run, -2 * change * run.output_error * _past_target(run))


def _calmer(run: Performance, change: Vector) -> Performance:
    return _with_rates(run, run.rates * (1 - change))


def _less_effort(run: Performance, change: Vector) -> Performance:
    return replace(run, effort=run.effort - change * (run.effort - run.effort.mean(axis=0)))


def _smoother(run: Performance, change: Vector) -> Performance:
    rates, effort = (part - 1.5 * change * _roughness(part) for part in (run.rates, run.effort))
    return replace(_with_rates(run, rates), effort=effort)


def _past_target(run: Performance) -> Mask:
    """Return where each error has the other sign than at its largest, and comes after that."""
    error = run.output_error
    peak = np.abs(error).argmax(axis=0)
    crossed = error * error[peak, np.arange(len(peak))] < 0
    return np.asarray(crossed & (np.arange(len(error))[:, None] > peak))


def _roughness(signal: Matrix) -> Matrix:
    """Return a signal less its moving average."""
    half = max(1, round(SMOOTHING_SHARE * len(signal) / 2))
    sums = np.cumsum(np.pad(signal, ((half + 1, half), (0, 0)), mode="edge"), axis=0)
    return np.asarray(signal - (sums[2 * half + 1 :] - sums[: -2 * half - 1]) / (2 * half + 1))


def _moved(run: Performance, shift: Matrix) -> Performance:
    state = run.state.copy()
    state[:, run.signals.outputs] += shift
    return replace(run, state=state)


def _with_rates(run: Performance, rates: Matrix) -> Performance:
    """With no rates among its states, a performance's outputs are changed to have these."""
    if run.state[:, run.signals.rates].shape != rates.shape:
        steps = (rates - run.rates) * np.gradient(run.time)[:, None]
        return _moved(run, _roughness(np.cumsum(steps, axis=0)))
    state = run.state.copy()
    state[:, run.signals.rates] = rates
    return replace(run, state=state)


_EDITS: dict[HintKind, Callable[[Performance, Vector], Performance]] = {
    "faster": _faster,
    "calmer": _calmer,
    "less_overshoot": _less_overshoot,
    "less_effort": _less_effort,
    "smoother": _smoother,
}
