"""One learner on one problem, asked and told directly, with simulated judgments."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any, TypeVar

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from hpl_ros.bench.costs.base import Kind
from hpl_ros.bench.problem import BenchProblem
from hpl_ros.common.arrays import Vector
from hpl_ros.common.plugins import is_plugin
from hpl_ros.errors import InvalidInput, PluginError
from hpl_ros.judges.noise_model import JudgeNoise
from hpl_ros.judges.oracle import Oracle
from hpl_ros.robot.problem import RobotProblem
from hpl_ros.study.headless import tune
from hpl_ros.study.resume import open_study
from hpl_ros.study.settings import Settings

A = TypeVar("A")
R = TypeVar("R")

NOISY_JUDGE = JudgeNoise(noise=0.05, accuracy=0.95)
# docs/benchmarks/learners.md compares its errors with those measured on people.
HUMAN_JUDGE = JudgeNoise(noise=0.07, accuracy=0.95, ties=0.04, sight=0.1)


@dataclass(frozen=True)
class Entrant:
    """A learner, its options, and whether it is given the preview. It always has `feasible`.

    `packages` are those whose versions belong in the record of its results.
    """

    label: str
    learner: str
    preview: bool = True
    options: dict[str, Any] = field(default_factory=dict)
    packages: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Entrant":
        """Read `NAME` or `FILE.py:CLASS`, then any `,option=value`, such as `,preview=false`."""
        learner, *settings = text.split(",")
        try:
            options = {
                key: YAML(typ="safe", pure=True).load(value)
                for key, value in (setting.split("=") for setting in settings)
            }
        except (ValueError, YAMLError):
            raise InvalidInput(f"'{text}' is not of the form LEARNER,option=value,...") from None
        preview = options.pop("preview", True)
        if not isinstance(preview, bool):
            raise InvalidInput(f"In '{text}', preview must be true or false.")
        for key in options.keys() & {
            "name",
            "start",
            "bounds",
            "seed",
            "radius",
            "budget",
            "feasible",
            "predictor",
        }:
            raise InvalidInput(f"In '{text}', {key} is the problem's to set. Remove it.")
        name = Path(learner).name if is_plugin(learner) else learner
        return cls(",".join([name, *settings]), learner, preview, options)


@dataclass(frozen=True)
class RunResult:
    """What one learner made of one problem.

    Attributes:
        problem, kind, gap: the problem's.
        regrets: of the best so far, by the number of judgments, and last of the result.
        falls: how many performances aborted.
        seconds: the study's CPU time a judgment, apart from performing and judging.
        x: the result's vector.
    """

    problem: str
    kind: Kind
    gap: float
    regrets: dict[int, float]
    falls: int
    seconds: float
    x: list[float] = field(default_factory=list)

    @property
    def judgments(self) -> int:
        return max(self.regrets)


def checkpoints(judgments: int, every: int = 5) -> tuple[int, ...]:
    """Return the numbers of judgments at which to take the regret, the last one included."""
    return (*range(every, judgments, every), judgments)


def run_trial(
    problem: BenchProblem,
    entrant: Entrant,
    at: tuple[int, ...] = checkpoints(30),
    failings: JudgeNoise = NOISY_JUDGE,
) -> RunResult:
    """Run a whole study, with the last of the checkpoints `at` as its budget.

    Checks and the closing pair count as judgments. Every learner meets the same noise and the
    same slips at the same pair.
    """
    space, excluded = problem.space, _Clock()
    tuned = RobotProblem(space, "sim", partial(_checked, problem, entrant))
    settings = Settings(judge="oracle", judgments=max(at), seed=problem.seed)
    settings = settings.copy(update={"learner": entrant.learner})
    oracle = Oracle(excluded.timed(problem.cost), failings, problem.seed)
    regrets, began = {}, process_time()
    with open_study(settings, tuned, preview=entrant.preview, **entrant.options) as study:
        for count in tune(study, excluded.timed(tuned.runner), oracle):
            if count in at[:-1]:
                regrets[count] = excluded.timed(problem.regret_at)(study.recommendation())
        seconds = (process_time() - began - excluded.seconds) / max(at)
        assert study.result is not None
        regrets[max(at)] = problem.regret_at(np.array(study.result.x))
        x = study.result.x
        falls = len(study.history.aborts)
    rounded = {count: round(regret, 4) for count, regret in regrets.items()}
    gap = round(problem.gap, 4)
    return RunResult(problem.name, problem.kind, gap, rounded, falls, round(seconds, 4), x)


def _checked(
    problem: BenchProblem, entrant: Entrant, x: Vector, worked: object, aborts: int
) -> Vector:
    """A study would only abort a candidate that breaks the rules. A benchmark must refuse it."""
    x = problem.space.proved(x)
    if not problem.allows(x[None])[0]:
        raise PluginError(
            f"{entrant.label} proposed a candidate that is out of bounds or not allowed, in "
            f"{problem.name}. Use search.clip and search.allows."
        )
    return x


class _Clock:
    """Adds up the CPU time of some functions."""

    seconds = 0.0

    def timed(self, function: Callable[[A], R]) -> Callable[[A], R]:
        def call(argument: A) -> R:
            before = process_time()
            result = function(argument)
            self.seconds += process_time() - before
            return result

        return call
