"""Pairs whose answer is known: the start as it is, against the start made to sway and shake.

The second has more error, effort, jerk and overshoot, and never settles, so no taste prefers it.
No such controller need exist in the space, so both are simulated, and no robot performs either.
"""

from dataclasses import replace

import numpy as np

from hpl_ros.arrays import Matrix
from hpl_ros.performance import Performance
from hpl_ros.robot.simulate import simulate
from hpl_ros.robot.task import Task
from hpl_ros.seeds import stream

# In cycles a manoeuvre. The sway adds error, and the shake adds effort and jerk.
SWAY, SHAKE = (2.0, 4.0), (12.0, 20.0)
SHRINK, MOST_SHRINKS = 0.8, 12
PLAINLY = 1.25


def check_pair(task: Task, seed: int, number: int) -> tuple[Performance, Performance] | None:
    """Return the better and the worse performance, or None if this task allows no such pair."""
    plan, rng = task.plan(), stream(seed, "check", number)
    joints, actuators = len(task.body.joints), len(task.body.actuators)

    def perform(tremor: Matrix) -> Performance:
        shaken = replace(plan, feedforward=plan.feedforward + tremor)
        noise = stream(seed, "check noise", number)
        return simulate(task.body, shaken, task.physics, task.start_gains[None], noise)[0]

    def wave(cycles: tuple[float, float]) -> Matrix:
        share = plan.time[:, None] / plan.time[-1]
        phase = 2 * np.pi * (rng.uniform(*cycles, actuators) * share + rng.random(actuators))
        return np.asarray(np.minimum(1, 10 * share) * np.sin(phase) * strength)

    good = perform(0 * plan.feedforward)
    if good.aborted:
        return None
    # Each actuator in proportion to its stiffness, so that every joint moves about as much.
    strength = 1e-3 * np.linalg.norm(task.start_gains[:, :joints], axis=1)
    sway, shake = wave(SWAY), wave(SHAKE)
    swayed, shaken = perform(sway), perform(shake)
    if swayed.aborted or shaken.aborted:
        return None
    travel = np.linalg.norm(np.ptp(good.state[:, :joints], axis=0))
    error = max(1.5 * _rms(good.error[:, :joints]), 0.1 * travel)
    effort = 2 * _rms(good.effort - good.effort.mean(axis=0))
    tremor = sway * error / _rms((swayed.state - good.state)[:, :joints])
    jitter = min(
        effort / _rms(shaken.effort - good.effort),
        0.5 * error / _rms((shaken.state - good.state)[:, :joints]),
    )
    tremor += shake * jitter
    for shrinks in range(MOST_SHRINKS):
        bad = perform(tremor * SHRINK**shrinks)
        if not bad.aborted:
            plain = np.all(_measures(bad, joints) > PLAINLY * _measures(good, joints))
            return (good, bad) if plain else None
    return None


def _measures(run: Performance, joints: int) -> Matrix:
    signals = run.error[:, :joints], np.diff(run.state, axis=0), np.diff(run.state, 2, axis=0)
    return np.array([_rms(signal) for signal in signals])


def _rms(signal: Matrix) -> float:
    return float(np.sqrt(np.sum(signal**2) / len(signal))) or 1e-300
