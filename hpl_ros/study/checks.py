"""Pairs whose answer is known: the start, against the start made to sway and shake.

The second has more error, effort, jerk and overshoot, and never settles. No such controller need
exist in the space, so both are simulated, and no robot performs either.

Someone who wants overshoot or slowness may still like one way of spoiling a performance. So a judge
who gets one variant wrong moves on to the next, and no taste can prefer the last: there the sway
grows until the simulated robot breaches a limit. Nobody is called a liar until they pick that.
"""

from dataclasses import dataclass, replace

import numpy as np

from hpl_ros.arrays import Matrix, rms
from hpl_ros.performance import Performance
from hpl_ros.robot.simulate import simulate
from hpl_ros.robot.task import Task
from hpl_ros.seeds import stream

# In cycles a manoeuvre. The sway adds error, and the shake adds effort and jerk.
SWAY, SHAKE = (2.5, 4.0), (12.0, 20.0)
REDRAWS = 3
SHRINK, MOST_SHRINKS = 0.85, 14
PLAINLY = 1.25
RUINOUS_GROWTH = 30.0
# Small enough for the response to be linear, in metres or radians.
PROBE = 1e-3


@dataclass(frozen=True)
class Variant:
    """A way of spoiling the start.

    Attributes:
        hasty: the worse side lunges at the target before it sways, against a lover of slowness.
        shared: the share of the sway that the better side has too, to sate a lover of overshoot.
        ruinous: the worse side's sway grows and grows.
    """

    hasty: bool = False
    shared: float = 0.0
    ruinous: bool = False


VARIANTS = (Variant(hasty=True), Variant(shared=0.4), Variant(ruinous=True))


def check_pair(task: Task, seed: int, variant: int) -> tuple[Performance, Performance] | None:
    """Return the better and the worse performance, or None if this task allows no such pair."""
    rng = stream(seed, "check", variant)
    attempts = [VARIANTS[min(variant, len(VARIANTS) - 1)]] * REDRAWS + [Variant()] * REDRAWS
    return next(filter(None, (_attempt(task, attempt, rng) for attempt in attempts)), None)


def _attempt(
    task: Task, variant: Variant, rng: np.random.Generator
) -> tuple[Performance, Performance] | None:
    plan, joints = task.plan(), len(task.body.joints)
    share, stiffness = plan.time[:, None] / plan.time[-1], task.start_gains[:, :joints]

    def perform(tremor: Matrix) -> Performance:
        shaken = replace(plan, feedforward=plan.feedforward + tremor)
        noise = stream(0, "check noise")
        return simulate(task.body, shaken, task.physics, task.start_gains[None], noise)[0]

    def wave(cycles: tuple[float, float], onset: float) -> Matrix:
        """Drive each actuator in proportion to its stiffness, so that each joint moves alike."""
        count = len(stiffness)
        phase = 2 * np.pi * (rng.uniform(*cycles, count) * share + rng.random(count))
        size = PROBE * np.linalg.norm(stiffness, axis=1) * np.clip(10 * (share - onset), 0, 1)
        return np.asarray(size * np.sin(phase))

    sway, shake = wave(SWAY, 0.3 * variant.hasty), wave(SHAKE, 0)
    usual, swayed, shaken = perform(0 * sway), perform(sway), perform(shake)
    if usual.aborted or swayed.aborted or shaken.aborted:
        return None
    travel = np.linalg.norm(np.ptp(usual.state[:, :joints], axis=0))
    error, effort = np.maximum(2 * _measures(usual, joints), [0.1 * travel, 0])
    sway *= error / _size((swayed.state - usual.state)[:, :joints])
    shake *= min(
        effort / _size(shaken.effort - usual.effort),
        0.5 * error / _size((shaken.state - usual.state)[:, :joints]),
    )
    if variant.ruinous:
        return usual, perform(shake + sway * RUINOUS_GROWTH**share)
    moved = np.ptp(plan.reference[:, :joints], axis=0) > 0
    lunge = -float(variant.hasty) * (usual.error[:, :joints] * moved) @ stiffness.T
    for size in SHRINK ** np.arange(MOST_SHRINKS):
        bad = perform(size * (lunge + sway + shake))
        if not bad.aborted:
            good = perform(size * variant.shared * sway) if variant.shared else usual
            plain = np.all(_measures(bad, joints) > PLAINLY * _measures(good, joints))
            return (good, bad) if plain and not good.aborted else None
    return None


def _measures(run: Performance, joints: int) -> Matrix:
    """Return the RMS of the position error, and of the effort about its mean."""
    return np.array([_size(run.error[:, :joints]), _size(run.effort - run.effort.mean(axis=0))])


def _size(signal: Matrix) -> float:
    """Return an RMS that can be divided by."""
    return rms(signal) or 1e-300
