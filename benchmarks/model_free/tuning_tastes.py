"""The tastes on which a learner with no model may be tuned."""

from dataclasses import replace

import numpy as np

from hpl_ros.bench.costs import development
from hpl_ros.common.arrays import rms

SAMPLES = 200


def lookalike(draw):
    """Wants the errors of one hidden controller, at the same shares of the duration."""

    def shape(run):
        return run.output_error[np.linspace(0, len(run.time) - 1, SAMPLES).round().astype(int)]

    hidden = shape(draw.random_controller()(draw.nominal.scenario))
    distance, floor = draw.relative(lambda run: rms(shape(run) - hidden)), draw.between(0.1, 0.3)
    return lambda run: floor + distance(run) ** 2


def with_duration(draw, cost):
    """Where a run ends at a goal, the cost also grows as a power of the time taken."""
    duration, power = draw.relative(lambda run: run.time[-1]), draw.between(0.7, 2.5)
    return lambda run: cost(run) * duration(run) ** power


FAMILIES = tuple(
    replace(family, make=lookalike) if family.name == "lookalike" else family
    for family in development.FAMILIES
)
# What every taste for a plant also cares about.
ADDED = {"follower": with_duration}
