"""The weights Q and R that a task states, as matrices."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.sections import per_joint
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.spec.gains import GainsSpec, Tolerance, Weights
from hpl_ros.robot.spec.values import matrix


def state_weights(
    spec: GainsSpec,
    states: list[str],
    positions: list[str],
    outputs: list[str],
    extra_outputs: list[str],
    integrals: list[str],
) -> Matrix:
    """Return Q over the states and then the integrals. An integral's is NaN if it is not given.

    Args:
        outputs: the rows of C, if the task has one.
        extra_outputs: those that are not states of A. They are the last of `states`.
        integrals: the names of the states that are integrated.
    """
    names = states + [f"{name}_integral" for name in integrals]
    unknown = np.append(np.zeros(len(states)), np.full(len(integrals), np.nan))
    if given := spec.tolerances:
        moving, key = positions[: len(states) - len(positions)], "gains.tolerances"
        # With C, only the outputs need a tolerance.
        default = [np.inf if outputs else np.nan] * len(positions)
        integral = per_joint(given.integral, integrals, f"{key}.integral", np.inf, "positive")
        sizes = [
            _tolerances(given.position, positions, f"{key}.position", default),
            _tolerances(given.velocity, moving, f"{key}.velocity", [np.nan] * len(moving)),
            np.where(np.isinf(integral), np.nan, integral),
        ]
        return np.diag(1 / np.concatenate(sizes) ** 2)
    weights = spec.q or 0.0
    if isinstance(weights, float):
        weights = dict.fromkeys(outputs or states, weights)
    if isinstance(weights, dict):
        diagonal = per_joint(weights, names, "gains.q", 0, "non-negative")
        return np.diag(np.where(np.isin(names, list(weights)), diagonal, unknown))
    own = [name for name in states if name not in extra_outputs]
    orders = [own + names[len(states) :], own, outputs]
    order = next((each for each in orders if len(each) == len(weights)), orders[0])
    places, full = [names.index(name) for name in order], np.diag(unknown)
    full[np.ix_(places, places)] = _square(weights, order, "gains.q")
    return full


def effort_weights(spec: GainsSpec, actuators: list[str]) -> Matrix:
    """Return R."""
    if spec.tolerances:
        sizes = per_joint(
            spec.tolerances.effort, actuators, "gains.tolerances.effort", sign="positive"
        )
        return np.diag(1 / sizes**2)
    weights = _square(spec.r or 0.0, actuators, "gains.r")
    if np.linalg.eigvalsh(weights)[0] <= 0:
        raise InvalidInput(
            "gains.r makes some effort free, so the gains would be unbounded. "
            "Give every actuator a positive weight."
        )
    return weights


def _tolerances(value: Tolerance, names: list[str], key: str, default: Sequence[float]) -> Vector:
    if isinstance(value, dict):
        numbers = {name: np.inf if size == "any" else size for name, size in value.items()}
        return per_joint(numbers, names, key, default, "positive")
    return per_joint(np.inf if value == "any" else value, names, key, sign="positive")


def _square(weights: Weights, names: list[str], key: str) -> Matrix:
    """Return a symmetric matrix with no negative eigenvalue."""
    if not isinstance(weights, list):
        return np.diag(per_joint(weights, names, key, sign="non-negative"))
    if len(weights) != len(names):
        raise InvalidInput(
            f"{key} has {len(weights)} entries. It needs one for each of {', '.join(names):.400}."
        )
    rows = [row for row in weights if isinstance(row, list)]
    full = matrix(rows, (len(names), len(names)), key) if rows else np.diag(np.ravel(weights))
    tolerance = 1e-9 * np.abs(full).max()
    if np.abs(full - full.T).max() > tolerance or np.linalg.eigvalsh(full)[0] < -tolerance:
        raise InvalidInput(f"{key} must be symmetric, with no negative weight or eigenvalue.")
    return np.asarray((full + full.T) / 2)
