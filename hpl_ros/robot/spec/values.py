"""The tables of numbers in a robot's task file."""

from typing import TypeAlias

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.errors import InvalidInput

Rows: TypeAlias = list[list[float]]
# Rows, or the name of a CSV file, which loading a task replaces with its rows.
Table: TypeAlias = Rows | str

MOST_STATES = 400


def matrix(rows: Table, shape: tuple[int, int], key: str) -> Matrix:
    """Return rows as a matrix of the expected shape."""
    if isinstance(rows, str):
        raise InvalidInput(f"{key} names a file, which only a task file may do. Give its rows.")
    if len(rows) != shape[0] or any(len(row) != shape[1] for row in rows):
        lengths = " or ".join(str(n) for n in sorted({len(row) for row in rows})) or "0"
        raise InvalidInput(
            f"{key} has {len(rows)} rows of {lengths} numbers. It needs {shape[0]} of {shape[1]}."
        )
    return np.array(rows, dtype=float)
