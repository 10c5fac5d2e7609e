"""Named values, and the vectors that a learner sees in their place."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.digests import digest
from hpl_ros.parameters.spec import ParameterSpec


@dataclass(frozen=True)
class NamedValues:
    """Implements `Parameters`. The value of an integer parameter is an int."""

    values: dict[str, float]

    @property
    def size(self) -> int:
        return len(self.values)

    def plain(self) -> dict[str, Any]:
        return {"parameters": dict(self.values)}

    def digest(self) -> str:
        return digest(self.values)


class ParameterSpace:
    """x = (f(value) - f(start)) / (f(high) - f(low)), where f is the logarithm or the identity.

    Attributes:
        entries: each parameter by its name, which is NODE:NAME if two nodes share it.
        start: all zeros.
        bounds: the lowest and the highest x, which are 1 apart.
    """

    def __init__(self, parameters: Sequence[ParameterSpec]) -> None:
        uses = Counter(each.name for each in parameters)
        self.entries = {
            each.name if uses[each.name] == 1 else f"{each.node}:{each.name}": each
            for each in parameters
        }
        self._log = np.array([each.scale == "log" for each in parameters])
        self._starts = np.array([each.start for each in parameters])
        self._low, self._high = np.array([each.range for each in parameters]).T
        self._width = self._scaled(self._high) - self._scaled(self._low)
        self.start = np.zeros(len(parameters))
        self.bounds = self._vector(self._low), self._vector(self._high)

    def values(self, x: Vector) -> NamedValues:
        """Return the values of a vector, within their ranges. Those of zeros are the start's."""
        change = np.clip(x, *self.bounds) * self._width
        factor = np.exp(change * self._log)
        numbers = np.where(self._log, self._starts * factor, self._starts + change)
        return self._typed(np.clip(numbers, self._low, self._high).tolist())

    def named(self, values: Mapping[str, float]) -> NamedValues:
        """Return values that have been through JSON, in order and with their types."""
        return self._typed([values[name] for name in self.entries])

    def vector(self, values: Mapping[str, float]) -> Vector:
        return self._vector(np.array([values[name] for name in self.entries], dtype=float))

    def by_node(self, values: Mapping[str, float]) -> dict[str, dict[str, Any]]:
        """Return each node's ROS parameters, with arrays whole. With no node, the key is ""."""
        nodes: dict[str, dict[str, Any]] = {}
        for name, entry in self.entries.items():
            own, kind = nodes.setdefault(entry.node or "", {}), int if entry.integer else float
            if entry.array:
                whole = own.setdefault(entry.base_name, list(map(kind, entry.array)))
                whole[entry.index] = kind(values[name])
            else:
                own[entry.name] = kind(values[name])
        return nodes

    def _typed(self, numbers: list[float]) -> NamedValues:
        entries = zip(self.entries.items(), numbers, strict=True)
        return NamedValues({k: round(v) if each.integer else float(v) for (k, each), v in entries})

    def _vector(self, numbers: Vector) -> Vector:
        return (self._scaled(numbers) - self._scaled(self._starts)) / self._width

    def _scaled(self, numbers: Vector) -> Vector:
        return np.where(self._log, np.log(np.where(self._log, numbers, 1.0)), numbers)
