"""The tastes on which results with no model are reported. Tune no learner on these."""

import numpy as np

from hpl_ros.bench.costs import held_out

FAMILIES = held_out.FAMILIES


def with_duration(draw, cost):
    """Where a run ends at a goal, there is a soft deadline. Being earlier gains little."""
    deadline = draw.between(0.6, 1.1) * draw.nominal.time[-1]
    softness, price = draw.between(0.1, 0.25), draw.between(1.5, 4)

    def lateness(run):
        return softness * np.logaddexp(0, (run.time[-1] / deadline - 1) / softness)

    return lambda run: float(cost(run) * (1 + price * lateness(run)))
