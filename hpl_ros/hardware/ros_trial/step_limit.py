"""Keeping each candidate near parameters that have been seen to work."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.parameters.space import NamedValues, ParameterSpace

ROUNDING = 1e-9


def limited_step(
    space: ParameterSpace,
    reach: float,
    x: Vector,
    worked: Sequence[tuple[Vector, NamedValues]],
    aborts: int,
) -> Vector:
    """Return x, clipped to a box around the nearest values that have worked, or the start.

    The box's half-width is `reach` of each range, halved for each abort in a row.
    """
    known, wanted = [values for _, values in worked], space.vector(space.values(x).values)
    boxes = _boxes(space, reach / 2**aborts, known)
    low, high = min(boxes, key=lambda box: float(np.linalg.norm(wanted - np.clip(wanted, *box))))
    inside = (low - ROUNDING <= wanted) & (wanted <= high + ROUNDING)
    return np.where(inside, x, np.clip(wanted, low, high))


def is_within_reach(
    space: ParameterSpace, reach: float, values: NamedValues, worked: Sequence[NamedValues]
) -> bool:
    x = space.vector(values.values)
    boxes = _boxes(space, reach, worked)
    return any(((low - ROUNDING <= x) & (x <= high + ROUNDING)).all() for low, high in boxes)


def _boxes(
    space: ParameterSpace, reach: float, worked: Sequence[NamedValues]
) -> list[tuple[Vector, Vector]]:
    """Return the corners of each box. An integer's are whole, and it may always change by 1."""

    def corner(centre: NamedValues, sign: int) -> Vector:
        values = space.values(space.vector(centre.values) + sign * reach).values
        for name, entry in space.entries.items():
            if entry.integer and values[name] == centre.values[name]:
                values[name] = min(max(values[name] + sign, entry.range[0]), entry.range[1])
        return space.vector(values)

    return [(corner(each, -1), corner(each, 1)) for each in [space.values(space.start), *worked]]
