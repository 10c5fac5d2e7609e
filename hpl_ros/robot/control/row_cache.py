"""Remembering a function of a stack, row by row."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpl_ros.common.arrays import Array

CACHED_ROWS = 500


class RowCache:
    """Calls a function only on the rows not met lately.

    One candidate is asked about to be weighed, previewed, checked and shown. A row's result must
    not depend on the other rows, even by rounding, or a replay would differ.
    """

    def __init__(self, function: Callable[[Array], NDArray[Any]]) -> None:
        self._function = function
        self._known: dict[bytes, NDArray[Any]] = {}

    def __call__(self, stack: Array) -> NDArray[Any]:
        if not len(stack):
            return self._function(stack)
        if len(self._known) > CACHED_ROWS:
            self._known = {}
        known = self._known
        keys = [blake2b(row.tobytes(), digest_size=16).digest() for row in stack]
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            known.update(zip(new, self._function(stack[list(new.values())]), strict=True))
        return np.array([known[key] for key in keys])
