"""Attention checks for a problem with no simulator, made from the recording of its start.

The worse side is that recording with an oscillation added to each output, and a vibration to each
effort. Nothing performs it. The variants follow those of `robot/attention_checks.py`: one begins
half way, one only ever falls behind, and one grows until the run counts as aborted.
"""

from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.performance import Performance

FEWEST_SAMPLES = 20
OSCILLATION_CYCLES = (3.0, 5.0)  # the range of its frequency, in cycles a performance
VIBRATION_CYCLES = (12.0, 20.0)
ERROR_FACTOR = 3.0  # the oscillation's amplitude, over the RMS error
TRAVEL_SHARE = 0.1  # or, if that is larger, over the output's travel
EFFORT_FACTOR = 2.5  # the vibration's amplitude, over the effort's standard deviation
DIVERGING_GROWTH = 4.0


def recorded_check(
    run: Performance, seed: int, variant: int
) -> tuple[Performance, Performance] | None:
    """Return the better and the worse performance, or None if this one is too short or still."""
    if run.aborted or len(run.time) < FEWEST_SAMPLES:
        return None
    rng, outputs = stream(seed, "check", variant), run.signals.outputs
    share = np.linspace(0, 1, len(run.time))[:, None]

    def wave(cycles: tuple[float, float], count: int) -> Matrix:
        turns = np.minimum(rng.uniform(*cycles, count), len(share) / 4) * share
        return np.asarray(np.sin(2 * np.pi * (turns + rng.random(count))))

    error, position = run.output_error, run.state[:, outputs]
    size: Vector = np.maximum(
        ERROR_FACTOR * np.sqrt(np.mean(error**2, axis=0)), TRAVEL_SHARE * np.ptp(position, axis=0)
    )
    if not size.any():
        return None
    added = size * wave(OSCILLATION_CYCLES, len(size))
    if variant == 1:
        added = (size + added) * np.where(error.mean(axis=0) > 0, 1, -1)
    elif variant > 1:
        added *= DIVERGING_GROWTH**share
    added *= np.clip(10 * (share - 0.5 * (variant == 0)), 0, 1)
    state = run.state.copy()
    state[:, outputs] += added
    if state[:, run.signals.rates].shape == added.shape:
        state[:, run.signals.rates] += np.gradient(added, run.time, axis=0)
    vibration = EFFORT_FACTOR * run.effort.std(axis=0) * wave(VIBRATION_CYCLES, run.effort.shape[1])
    aborted = "the oscillation grew without bound" if variant > 1 else None
    return run, replace(run, state=state, effort=run.effort + vibration, aborted=aborted)
