"""Starting a study whose trial is a function or a command on this machine."""

import weakref
from functools import partial
from typing import Any

from hpl_ros.errors import PluginError, StudyError
from hpl_ros.parameters.command_trial import CommandTrial, checked_command
from hpl_ros.parameters.function_trial import FunctionPreview, FunctionTrial, locate_function
from hpl_ros.parameters.pool import Executor, TrialPool, default_workers
from hpl_ros.parameters.problem import ParameterProblem, from_record
from hpl_ros.parameters.spec import UNJUDGED_RUNS, TrialSpec
from hpl_ros.parameters.survey import QUICK, Survey, has_changed, survey, with_found_signals
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.starters.problems import stored_problem
from hpl_ros.study.settings import Settings

COSTLY = 5.0  # seconds; a question reuses a recording if a run takes longer
# Unless the task gives a timeout, a run has hung after this many times the start's time.
TIMEOUT_FACTOR = 20
LEAST_TIMEOUT = 30.0  # seconds


class LocalTrial:
    """Implements `TrialStarter`. A study keeps what its first runs showed, times included."""

    robots = ("sim",)

    def __init__(self, task: ParameterTask, trial: TrialSpec) -> None:
        self._task, self._trial = task, trial
        (checked_command if trial.command else locate_function)(task)

    def problem(self, settings: Settings) -> ParameterProblem:
        if settings.gains:
            return ParameterProblem(with_found_signals(self._task, self._trial.timeout))
        if stored := self._stored(settings):
            found, executor = (
                Survey(**stored.found),
                self._executor(stored.task, self.timeout(stored)),
            )
            if found.repeatable and has_changed(stored.task, executor, found):
                raise StudyError(
                    f"The trial no longer runs the start as it did for {settings.study}. "
                    "Put it back as it was, or start a new study in another folder, where "
                    f"from:={settings.study} may reuse the answers."
                )
            return self._problem(stored.task, stored.record()["use"])
        problem, start = self.surveyed()
        if start.aborted and len(start.time) < 2:
            raise PluginError(
                f"The trial records nothing with the starting values: {start.aborted}."
            )
        return problem

    def surveyed(self) -> tuple[ParameterProblem, Performance]:
        """Return the problem of a new study, and the start's performance."""
        trial = self._trial
        task = with_found_signals(self._task, trial.timeout)
        found, start = survey(task, partial(self._executor, task, trial.timeout))
        quick = bool(trial.python) and found.repeatable and found.seconds <= QUICK
        preview = quick if trial.preview is None else trial.preview
        unjudged = UNJUDGED_RUNS * (not preview)
        use = {
            "preview": preview,
            "costly": found.seconds >= COSTLY if trial.costly is None else trial.costly,
            "unjudged_runs": unjudged if trial.unjudged_runs is None else trial.unjudged_runs,
            "found": found.plain(),
        }
        return self._problem(task, use), start

    def nodes(self, settings: Settings) -> list[str]:
        return ["local_performer"]

    def pool(self, settings: Settings) -> TrialPool:
        """Return what performs the trials of a study that has begun, or those of gains:=."""
        problem = self._stored(settings) or self.problem(settings)
        executor = partial(self._executor, problem.task, self.timeout(problem))
        return TrialPool(problem.task, executor, self.workers(problem))

    def timeout(self, problem: ParameterProblem) -> float:
        if "timeout" in self._trial.__fields_set__ or not problem.found:
            return self._trial.timeout
        return float(round(max(LEAST_TIMEOUT, TIMEOUT_FACTOR * Survey(**problem.found).seconds)))

    def workers(self, problem: ParameterProblem) -> int:
        independent = problem.found and Survey(**problem.found).independent
        return self._trial.workers or (default_workers() if independent else 1)

    def _stored(self, settings: Settings) -> ParameterProblem | None:
        """Return the problem of a study that has begun, with the task file's trial."""
        if not (record := stored_problem(settings)):
            return None
        task = self._task.with_signals(from_record(record).signals)
        return ParameterProblem(task, **record["use"])

    def _problem(self, task: ParameterTask, use: dict[str, Any]) -> ParameterProblem:
        if not use["preview"]:
            return ParameterProblem(task, **use)
        preview = FunctionPreview(task, Survey(**use["found"]).seconds)
        weakref.finalize(preview, preview.stop)
        previewed: dict[str, Any] = use | {"preview": preview}
        return ParameterProblem(task, **previewed)

    def _executor(self, task: ParameterTask, timeout: float) -> Executor:
        return (CommandTrial if self._trial.command else FunctionTrial)(task, timeout)
