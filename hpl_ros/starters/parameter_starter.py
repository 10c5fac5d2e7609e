"""Starting a study of a task with no model."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.common.plugins import is_plugin, load_plugin
from hpl_ros.errors import InvalidInput
from hpl_ros.export.parameter_files import read_values
from hpl_ros.judges.oracle import Oracle
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.space import NamedValues
from hpl_ros.parameters.task import KIND, ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.problem import Runner
from hpl_ros.signals import Signals
from hpl_ros.starters.local_trial import LocalTrial
from hpl_ros.starters.play import Player
from hpl_ros.starters.problems import oracle_for, stored_problem
from hpl_ros.starters.trials import TRIALS
from hpl_ros.study.settings import Settings

MOST_STEPS = 100


class ParameterStarter:
    """Implements `Starter`. What differs between the kinds of trial is in `TRIALS`."""

    def __init__(self, settings: Settings) -> None:
        self._task, self._settings = ParameterTask.load(settings.task), settings
        assert self._task.trial is not None
        self.trial = TRIALS[self._task.trial.kind](self._task, self._task.trial)

    @property
    def task(self) -> ParameterTask:
        """The task, with the signals that a study found its function to have, once it has begun."""
        if not self._task.signals.state and self.is_task_of(
            stored := stored_problem(self._settings)
        ):
            self._task = self._task.with_signals(Signals.from_plain(stored["task"]["signals"]))
        return self._task

    def defaults(self) -> dict[str, Any]:
        return {"robot": self.trial.robots[0]}

    def is_task_of(self, record: dict[str, Any]) -> bool:
        return bool(record.get("kind") == KIND and record["task"]["digest"] == self._task.digest)

    def check(self, settings: Settings) -> ParameterProblem:
        if settings.space:
            raise InvalidInput("This task names its own parameters. Leave out space:=.")
        if settings.robot not in self.trial.robots:
            raise InvalidInput(
                f"This task's trial says what is run, so leave out robot:={settings.robot}."
            )
        return ParameterProblem(self.task)

    def problem(self, settings: Settings) -> ParameterProblem:
        return self.trial.problem(settings)

    def runner(self, settings: Settings) -> AbstractContextManager[Runner]:
        assert isinstance(self.trial, LocalTrial)  # any other is live
        return self.trial.pool(settings)

    def oracle(self, settings: Settings, start: Callable[[], Performance]) -> Oracle:
        """A shipped taste takes means over time, so it is also made to dislike a long run."""
        baseline = start()
        oracle = oracle_for(baseline, settings)
        if is_plugin(settings.oracle) or baseline.aborted:
            return oracle
        cost, duration = oracle.cost, baseline.time[-1]
        return replace(oracle, cost=lambda run: cost(run) * float(run.time[-1] / duration) ** 2)

    def player(self, settings: Settings) -> Player:
        problem = self.problem(settings)
        values, warnings = read_values(Path(str(settings.gains)), problem.task)
        steps = _approach(problem, values)
        player = Player(problem.task, settings, steps, warnings, problem.task.metrics)
        player.introduction += [f"In small steps, that takes {len(steps)} runs."] * settings.live
        return player

    def file_seed(self, path: Path) -> int:
        read_values(path, self._task)
        return 0

    def nodes(self, settings: Settings) -> list[str]:
        self.check(settings)
        if not settings.gains and settings.judge == "oracle" and is_plugin(settings.oracle):
            load_plugin(settings.oracle)
        return self.trial.nodes(settings)

    def arming_details(self) -> dict[str, Any]:
        return {}


def _approach(problem: ParameterProblem, values: NamedValues) -> list[NamedValues]:
    """Return the steps to these values: one, or for a live robot the start and then small ones."""
    if problem.safety is None:
        return [values]
    target = problem.space.vector(values.values)
    worked = [(problem.start, problem.parameters(problem.start))]
    for _ in range(MOST_STEPS):
        x = problem.safety(target, worked, 0)
        if np.allclose(x, target):
            return [step for _, step in worked] + [values] * bool(target.any())
        worked.append((x, problem.parameters(x)))
    raise InvalidInput(f"Those values are more than {MOST_STEPS} small steps from the start.")
