"""How different two performances look to a simulated judge, whatever its taste."""

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.performance import Performance

# A signal that is smaller than this share of the largest of its kind is not looked at closely.
LEAST_NOTICED = 0.1


def visible_difference(one: Performance, other: Performance) -> float:
    """Return the largest RMS difference of an error or an effort, as a share of that signal's RMS.

    This is a Weber fraction. A difference in duration counts in the same way.
    """
    if one.aborted or other.aborted:
        return np.inf
    shorter, longer = sorted(len(run.time) for run in (one, other))
    errors = [run.output_error[:shorter] for run in (one, other)]
    gravity = (one.effort[:shorter] + other.effort[:shorter]).mean(axis=0) / 2
    efforts = [run.effort[:shorter] - gravity for run in (one, other)]
    return max(1 - shorter / longer, _relative(*errors), _relative(*efforts))


def _relative(one: Matrix, other: Matrix) -> float:
    size = np.maximum(np.linalg.norm(one, axis=0), np.linalg.norm(other, axis=0))
    size = np.maximum(size, LEAST_NOTICED * size.max(initial=0)) + 1e-300
    return float(np.max(np.linalg.norm(one - other, axis=0) / size, initial=0))
