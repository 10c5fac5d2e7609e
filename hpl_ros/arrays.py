"""Names for the arrays in signatures, and the size of a signal."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = Array
Matrix: TypeAlias = Array
Mask: TypeAlias = NDArray[np.bool_]


def rms(signal: Array) -> float:
    """Return the root mean square of the length of a row, or 0 if there are no rows."""
    return float(np.sqrt(np.sum(signal**2) / max(len(signal), 1)))


Indices: TypeAlias = NDArray[np.intp]
