"""The tastes on which results with no model are reported. Tune no learner on these."""

import numpy as np

from hpl_ros.bench.costs import held_out


def with_deadline(draw, cost):
    """Where a run ends at a goal, there is a soft deadline. Being earlier gains little."""
    deadline = draw.between(0.6, 1.1) * draw.nominal.time[-1]
    softness, price = draw.between(0.1, 0.25), draw.between(1.5, 4)

    def lateness(run):
        return softness * np.logaddexp(0, (run.time[-1] / deadline - 1) / softness)

    return lambda run: float(cost(run) * (1 + price * lateness(run)))


def with_wear(draw, cost):
    """A valve wears with its travel. The families average over time, and would miss its chatter."""
    travel = draw.relative(lambda run: float(np.abs(np.diff(run.effort, axis=0)).sum()))
    power = draw.between(0.08, 0.25)
    return lambda run: cost(run) * (1 + travel(run) / 2) ** power


FAMILIES = held_out.FAMILIES
# What every taste for a plant also cares about.
ADDED = {"follower": with_deadline, "process": with_wear}
