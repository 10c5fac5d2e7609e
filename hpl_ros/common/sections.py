"""The sections of a task file, and how the names in them are resolved."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hpl_ros.common.arrays import Array
from hpl_ros.common.schema import Schema, validator
from hpl_ros.errors import InvalidInput, choices

# One number for all, or one by name for some.
PerJoint: TypeAlias = float | dict[str, float]

LARGEST_NUMBER = 1e12


class Section(Schema):
    """Checks the numbers within lists and mappings, where pydantic takes true or 'nan' for one."""

    @validator("*", pre=True)
    def _before(cls, value: Any, field: Any) -> Any:
        if not isinstance(field.type_, type(Schema)) and field.type_ is not bool:
            _check_numbers(value)
        return value

    @validator("*")
    def _after(cls, value: Any, field: Any) -> Any:
        return cls._before(value, field)


def _check_numbers(value: Any) -> None:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _check_numbers(item)
    elif isinstance(value, bool):
        raise ValueError("this is not a yes-or-no value; quote it if it is text")
    elif isinstance(value, int | float) and not abs(value) <= LARGEST_NUMBER:
        raise ValueError(f"use finite numbers, no larger than {LARGEST_NUMBER:g}")


def indices(given: Sequence[str], names: Sequence[str], key: str) -> list[int]:
    """Return where each given name stands among `names`."""
    for name in given:
        if name not in names:
            raise InvalidInput(f"{key} names '{name}', which is not usable. {choices(name, names)}")
        if given.count(name) > 1:
            raise InvalidInput(f"{key} names '{name}' twice. Remove one.")
    return [names.index(name) for name in given]


def per_joint(
    value: PerJoint,
    names: Sequence[str],
    key: str,
    default: ArrayLike = np.nan,
    sign: Literal["any", "positive", "non-negative"] = "any",
) -> Array:
    """Return one number for each of `names`. Without a default, every name needs one."""
    result = np.full(len(names), default if isinstance(value, dict) else value, dtype=float)
    if isinstance(value, dict):
        result[indices(list(value), names, key)] = list(value.values())
    for name, number in zip(names, result, strict=True):
        if np.isnan(number):
            raise InvalidInput(f"{key} has no number for '{name}'. Add one.")
        if (sign != "any" and number < 0) or (sign == "positive" and number == 0):
            raise InvalidInput(f"{key} is {number:g} for '{name}'. It must be {sign}.")
    return result
