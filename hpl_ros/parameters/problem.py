"""A task with no model, as the problem that a study tunes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.errors import StudyError
from hpl_ros.parameters.columns import as_performance
from hpl_ros.parameters.effects import no_effect_notice
from hpl_ros.parameters.space import NamedValues
from hpl_ros.parameters.survey import same_fingerprint
from hpl_ros.parameters.task import KIND, ParameterTask, ParameterTrial
from hpl_ros.parameters.tuning import ParameterTuning
from hpl_ros.performance import Performance
from hpl_ros.problem import Attempts, Problem, SafetyCheck
from hpl_ros.trial import NOMINAL

PREVIEW_SEED = 0

Function = Callable[[dict[str, float], int], Any]


class ParameterProblem:
    """Implements `Problem`.

    Args:
        runner: takes the values by name and a seed, and returns a performance or named columns.
            Without one, the trials are performed elsewhere, or the study is only being read.
        preview: whether `runner` is quick enough to be the learner's preview too, or else the
            function to use as that.
        found: what the start's runs showed of the trial, which the study keeps.
        safety: keeps a real robot's steps small.
    """

    shown, closing = (NOMINAL,), NOMINAL
    simulator = attention_checks = None

    def __init__(
        self,
        task: ParameterTask,
        runner: Function | None = None,
        *,
        unjudged_runs: int = 0,
        costly: bool = False,
        preview: bool | Function = False,
        safety: SafetyCheck | None = None,
        found: dict[str, Any] | None = None,
    ) -> None:
        self.task, self.space, self._function = task, task.space, runner
        self.unjudged_runs, self.costly, self.previews = unjudged_runs, costly, bool(preview)
        self._previewer = preview if callable(preview) else runner if preview else None
        self.found = found or {}
        self.start, self.signals, self.safety = task.space.start, task.signals, safety
        self.has_requirements = bool(task.spec.requirements.dict(exclude_none=True))
        self.labelled = task.labelled

    def runner(self, trial: ParameterTrial) -> Performance:
        if self._function is None:
            raise StudyError("A stored study runs nothing. Start it again with its task file.")
        return as_performance(self._function(dict(trial.parameters.values), trial.seed), self.task)

    def parameters(self, x: Vector) -> NamedValues:
        return self.space.values(x)

    def from_plain(self, data: dict[str, Any]) -> NamedValues:
        return self.space.named(data["parameters"])

    def mismatch(self, trial: ParameterTrial, run: Performance) -> None:
        """There is no model to differ from."""

    def no_effect(self, runs: Attempts) -> str:
        return no_effect_notice(list(self.space.entries), runs)

    def tuning(self, x: Vector, run: Performance) -> ParameterTuning:
        preview = self._previewer and partial(self._preview, self._previewer)
        return ParameterTuning(self.task, x, run, preview, self.unjudged_runs)

    def carry(self, earlier: Problem) -> Callable[[Vector], Vector] | None:
        """Answers carry over between tasks with the same parameters, whatever their ranges."""
        if not isinstance(earlier, ParameterProblem):
            return None
        old, new = earlier.space.entries, self.space.entries
        if old.keys() != new.keys():
            return None
        if any(each.scale == "log" and old[name].range[0] <= 0 for name, each in new.items()):
            return None
        return lambda x: self.space.vector(earlier.parameters(x).values)

    def shares_aborts(self, earlier: Problem) -> bool:
        """Another trial may have parameters of the same names, and fail at quite other values."""
        assert isinstance(earlier, ParameterProblem)
        if not self.task.trial_digest or self.task.trial_digest != earlier.task.trial_digest:
            return False
        # A file that was edited shows in the start's run, if that is the same run every time.
        both = self, earlier
        ours, theirs = (each.parameters(each.start).values for each in both)
        if ours != theirs or not all(each.found.get("repeatable") for each in both):
            return True
        return same_fingerprint(self.found["fingerprint"], earlier.found["fingerprint"])

    def record(self) -> dict[str, Any]:
        use = {"preview": self.previews, "costly": self.costly, "unjudged_runs": self.unjudged_runs}
        return {
            "kind": KIND,
            "task": self.task.record(),
            "space": KIND,
            "use": use | {"found": self.found},
        }

    def _preview(self, function: Function, xs: Matrix) -> list[Performance | None]:
        results = (function(self.parameters(x).values, PREVIEW_SEED) for x in xs)
        runs = (as_performance(result, self.task) for result in results)
        return [None if run.aborted else run for run in runs]


def from_record(record: dict[str, Any]) -> ParameterProblem:
    return ParameterProblem(ParameterTask.from_record(record["task"]), **record["use"])


def parameter_task(problem: Problem) -> ParameterTask:
    """Return the task of a stored study that is known to have no model."""
    assert isinstance(problem, ParameterProblem)
    return problem.task
