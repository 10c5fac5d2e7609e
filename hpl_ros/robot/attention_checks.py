"""Pairs whose answer is known: the start, against the start with two disturbances added.

A slow oscillation adds error, and a fast vibration adds effort and jerk. So the second performance
has clearly more error, speed and effort, and never settles. No such controller need exist in the
space, so both are simulated, and no robot performs either.

A judge who wants overshoot or slowness may like one kind of degraded motion, and an inverted judge
of that taste would answer it correctly. So two different kinds take turns. A judge who gets either
wrong is from then on shown one that no taste can prefer: the oscillation grows until the simulated
robot breaches a limit. Nobody is called inverted until they pick that.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector, rms
from hpl_ros.common.seeds import stream
from hpl_ros.performance import Performance
from hpl_ros.robot.task import Task

VIBRATION_CYCLES = (12.0, 20.0)  # the range of its frequency, in cycles a manoeuvre
DRAWS_A_VARIANT = 3
SHRINK_FACTOR = 0.85  # on the disturbances, each time that they cause an abort
MOST_SHRINKS = 14
LEAST_RATIO = 1.25  # of the worse side's error, effort and speed to the better side's
DIVERGING_GROWTH = 30.0  # of the oscillation's amplitude, over the manoeuvre
PROBE_AMPLITUDE = 1e-3  # metres or radians; small enough for the response to be linear


@dataclass(frozen=True)
class Variant:
    """One kind of degraded motion.

    Attributes:
        cycles: the range of the oscillation's frequency, in cycles a manoeuvre.
        onset: the share of the manoeuvre before the oscillation begins.
        backwards: the robot keeps falling back towards where it began, and so never overshoots.
        error: the least error that the oscillation adds, as a share of the robot's travel.
        effort: the most effort that the vibration adds, as a multiple of the start's.
        diverging: the oscillation grows exponentially.
    """

    cycles: tuple[float, float] = (2.5, 4.0)
    onset: float = 0.0
    backwards: bool = False
    error: float = 0.25
    effort: float = 2.0
    diverging: bool = False


VARIANTS = (
    # It arrives when the start does, so a judge who likes slowness has no reason to pick it.
    Variant(onset=0.5),
    # It never overshoots, so nor has a judge who likes overshoot.
    Variant(cycles=(4.0, 6.0), backwards=True, error=0.2, effort=4.0),
    Variant(error=0.1, diverging=True),
)


def check_pair(task: Task, seed: int, variant: int) -> tuple[Performance, Performance] | None:
    """Return the better and the worse performance, or None if this task allows no such pair."""
    rng = stream(seed, "check", variant)
    wanted = VARIANTS[min(variant, len(VARIANTS) - 1)]
    attempts = [wanted] * DRAWS_A_VARIANT + [Variant()] * DRAWS_A_VARIANT
    if (start := _disturbed(task, 0.0)).aborted:
        return None
    worse = next(filter(None, (_degraded(task, start, attempt, rng) for attempt in attempts)), None)
    return (start, worse) if worse else None


def _disturbed(task: Task, disturbance: Matrix | float) -> Performance:
    plan = task.plan()
    plan, noise = (
        replace(plan, feedforward=plan.feedforward + disturbance),
        stream(0, "check noise"),
    )
    return task.run(task.start_gains, plan, task.body, task.physics(), noise)


def _degraded(
    task: Task, start: Performance, variant: Variant, rng: np.random.Generator
) -> Performance | None:
    plan, joints, outputs = task.plan(), len(task.body.joints), task.body.signals.outputs
    share = plan.time[:, None] / plan.time[-1]
    # A speed loop has gains only on velocities.
    gains = task.structure.layout.state_gains(task.start_gains[None])[0]
    used = slice(joints if gains[:, :joints].any() else None)
    stiffness = gains[:, used]
    perform = partial(_disturbed, task)

    def wave(cycles: tuple[float, float], count: int) -> Matrix:
        turns = rng.uniform(*cycles, count) * share + rng.random(count)
        return np.asarray(np.sin(2 * np.pi * turns))

    def faded_in(effort: Matrix, onset: float) -> Matrix:
        return np.asarray(PROBE_AMPLITUDE * effort * np.clip(10 * (share - onset), 0, 1))

    # Each actuator is driven in proportion to its stiffness, so that each joint moves alike.
    evenly = np.linalg.norm(stiffness, axis=1)
    back = (plan.reference[0] - plan.reference)[:, used] @ stiffness.T
    if variant.backwards and back.any():
        oscillation = faded_in(back * (1 + wave(variant.cycles, 1)), variant.onset)
    else:
        oscillation = faded_in(evenly * wave(variant.cycles, len(evenly)), variant.onset)
    vibration = faded_in(evenly * wave(VIBRATION_CYCLES, len(evenly)), 0)

    oscillating, vibrating = perform(oscillation), perform(vibration)
    if oscillating.aborted or vibrating.aborted:
        return None
    travel = float(np.linalg.norm(np.ptp(start.state[:, outputs], axis=0)))
    costs = _cost_terms(start)
    error = max(2 * costs[0], variant.error * travel)
    oscillation *= error / _nonzero_rms((oscillating.state - start.state)[:, outputs])
    vibration *= min(
        variant.effort * costs[1] / _nonzero_rms(vibrating.effort - start.effort),
        0.5 * error / _nonzero_rms((vibrating.state - start.state)[:, outputs]),
    )
    if variant.diverging:
        return perform(vibration + oscillation * DIVERGING_GROWTH**share)
    for size in SHRINK_FACTOR ** np.arange(MOST_SHRINKS):
        bad = perform(size * (oscillation + vibration))
        if not bad.aborted:
            return bad if np.all(_cost_terms(bad) > LEAST_RATIO * costs) else None
    return None


def _cost_terms(run: Performance) -> Vector:
    """Return the RMS of the position error, of the effort about its mean, and of the speed."""
    effort, speed = (
        run.effort - run.effort.mean(axis=0),
        np.diff(run.state[:, run.signals.outputs], axis=0),
    )
    return np.array([_nonzero_rms(signal) for signal in (run.output_error, effort, speed)])


def _nonzero_rms(signal: Matrix) -> float:
    """Return an RMS that can be divided by."""
    return rms(signal) or 1e-300
