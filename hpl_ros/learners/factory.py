"""Choosing a learner by name."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hpl_ros.common.builtin_names import LEARNERS
from hpl_ros.common.plugins import is_plugin
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.learners.plugin import PluginLearner
from hpl_ros.learners.protocol import Feasible, Learner, Predictor, Preview, Requirements, Search

MAX_TASTE_DIMENSION = 100
# Only the chosen one is imported: SciPy alone takes longer to load than a short search runs.
# A new learner also needs its name in `builtin_names.LEARNERS`.
LEARNER_CLASSES = {
    "bisection": "hpl_ros.learners.bisection:BisectionLearner",
    "gaussian": "hpl_ros.learners.gaussian:GaussianLearner",
    "sweep": "hpl_ros.learners.sweep:SweepLearner",
    "taste": "hpl_ros.learners.taste:TasteLearner",
}


def make_learner(
    name: str = "auto",
    *,
    start: ArrayLike,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    seed: int = 0,
    radius: float | None = None,
    budget: int | None = None,
    preview: Preview | None = None,
    feasible: Feasible | None = None,
    predictor: Predictor | None = None,
    requirements: Requirements | None = None,
    **options: Any,
) -> Learner:
    """Return a shipped learner, or the user's own `FILE.py:CLASS`.

    One of `bounds` and `radius` is needed. `Search` describes the arguments, and `options` go to
    the learner itself.
    """
    x0 = np.array(start, dtype=float, ndmin=1)
    if x0.ndim != 1 or not x0.size or not np.isfinite(x0).all():
        raise InvalidInput(f"start must be a vector of finite numbers; its shape is {x0.shape}.")
    try:
        ends = (-np.inf, np.inf) if bounds is None else bounds
        low, high = (np.full(x0.shape, end, dtype=float) for end in ends)
    except (ValueError, TypeError):
        raise InvalidInput(f"bounds must be (low, high), each of {x0.size} numbers.") from None
    if not np.all((low <= x0) & (x0 <= high) & (low < high)):
        raise InvalidInput("bounds must have low < high, with start between them, in every entry.")
    if radius is None:
        # The root mean square distance from the start to a uniform point of the box.
        with np.errstate(invalid="ignore"):
            radius = float(np.sqrt(np.sum((high - low) ** 2 / 12 + ((high + low) / 2 - x0) ** 2)))
    if np.ndim(radius) or not 0 < radius < np.inf:
        raise InvalidInput("A learner needs finite bounds=(low, high), or one positive radius.")
    if not isinstance(seed, int | np.integer) or seed < 0 or (budget is not None and budget < 1):
        raise InvalidInput("seed must be a whole number from 0, and budget 1 or more.")
    search = Search(x0, low, high, radius, seed, budget, preview, feasible, predictor, requirements)
    if is_plugin(name):
        return PluginLearner(name, search, **options)
    return _shipped(chosen_learner(name, x0.size), search, options)


def chosen_learner(name: str, dimension: int) -> str:
    """Return the learner that a name means in this many dimensions."""
    if name != "auto":
        return name
    if dimension == 1:
        return "bisection"
    return "taste" if dimension <= MAX_TASTE_DIMENSION else "sweep"


def watches_performances(name: str) -> bool:
    """Return whether a learner has any use for a measured performance that was not aborted."""
    return name == "taste" or is_plugin(name)


def _shipped(name: str, search: Search, options: dict[str, Any]) -> Learner:
    if name not in LEARNER_CLASSES:
        raise InvalidInput(f"There is no learner '{name}'. {choices(name, LEARNERS)}")
    learner_class: Callable[..., Learner] = resolve_name(LEARNER_CLASSES[name])
    known = list(inspect.signature(learner_class).parameters)[1:]
    for option in options.keys() - known:
        hint = choices(option, known) if known else "It takes none."
        raise InvalidInput(f"The {name} learner has no option '{option}'. {hint}")
    return learner_class(search, **options)
