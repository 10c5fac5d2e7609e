"""The results of several studies of one robot, side by side on the first study's task."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any

from hpl_ros.common.tables import text_table
from hpl_ros.errors import InvalidInput
from hpl_ros.export.result import kind_of, start_and_best, task_of
from hpl_ros.metrics import Metric
from hpl_ros.parameters.problem import parameter_task
from hpl_ros.problem import RequirementResult
from hpl_ros.report.scenarios import Evaluation, ScenarioOutcome, ScenarioRow, scenario_rows
from hpl_ros.robot.task import Task
from hpl_ros.study.archive import Archive
from hpl_ros.study.requirement_text import amount, bound, finite_or_none, title
from hpl_ros.trial import NOMINAL


@dataclass(frozen=True)
class ComparedController:
    """`role` says which of its study's controllers it is, and `values` are its parameters."""

    name: str
    role: str
    values: dict[str, Any]
    requirements: list[RequirementResult]


@dataclass(frozen=True)
class StudyComparison:
    """The first study's start and then each study's result. `opening` says how they were run."""

    task: str
    controllers: list[ComparedController]
    rows: list[ScenarioRow]
    notes: list[str]
    opening: str

    def plain(self) -> dict[str, Any]:
        """Return what `hpl compare --json` prints."""
        data = asdict(self)
        data["scenarios"] = data.pop("rows")
        del data["opening"]
        for controller in data["controllers"]:
            controller.update(controller.pop("values"))
        return dict(finite_or_none(data))

    def __str__(self) -> str:
        table = [
            ["", "", *(each.role for each in self.controllers[1:])],
            *self._parameter_lines(),
            *self._requirement_lines(),
        ]
        aborts = []
        for row in self.rows:
            use = "held out" if row.held_out else "tuned on"
            ends = ["ABORTED" if each.aborted else "finished" for each in row.outcomes]
            table += [[], [f"{row.name} ({use}{', derived' * row.derived})", *ends]]
            table += [
                [f"  {head.name}" + f" ({head.unit})" * bool(head.unit), *map(_cell, values)]
                for head, values in row.by_metric
            ]
            aborts += [
                f"{controller.name} was aborted in '{row.name}': {outcome.aborted}."
                for controller, outcome in zip(self.controllers, row.outcomes, strict=True)
                if outcome.aborted
            ]
        heads = ["", *(each.name for each in self.controllers)]
        return "\n".join([self.opening, *self.notes, "", text_table(heads, table), *aborts])

    def _parameter_lines(self) -> list[list[str]]:
        named = [each.values.get("parameters", {}) for each in self.controllers]
        return [
            [name, *(f"{values[name]:.4g}" if name in values else "-" for values in named)]
            for name in dict.fromkeys(name for values in named for name in values)
        ]

    def _requirement_lines(self) -> list[list[str]]:
        """A margin has one line, though each controller may have another worst actuator."""
        lines = [[], ["Requirements and floors"]] if self.controllers[0].requirements else []
        for results in zip(*(each.requirements for each in self.controllers), strict=True):
            first, alike = results[0], len({each.limit for each in results}) == 1
            name = title(first, subject=not first.name.endswith("margin"))
            cells = [
                amount(each)
                + f" ({bound(each)})" * (not alike)
                + (" pass" if each.met else " FAIL")
                for each in results
            ]
            lines.append([f"  {name}" + f", {bound(first)}" * alike, *cells])
        return lines


def compare_studies(folders: Sequence[str]) -> StudyComparison:
    """Put each study's result beside the first study's start.

    Raises:
        InvalidInput: there are fewer than two studies, or they are of different robots.
    """
    if len(folders) < 2:
        raise InvalidInput("Give two or more studies to compare. `hpl report` describes one.")
    with ExitStack() as stack:
        archives = [stack.enter_context(Archive.read(folder)) for folder in folders]
        kinds = set(map(kind_of, archives))
        if len(kinds) > 1:
            raise InvalidInput(
                "Only some of these studies have a model. Compare those of one kind."
            )
        return COMPARISONS[kinds.pop()](folders, archives)


def _recorded(folders: Sequence[str], archives: list[Archive]) -> StudyComparison:
    """Compare the recordings of studies with no model, which cannot be run again."""
    task, notes = parameter_task(archives[0].problem), []
    sides = [("start", start_and_best(archives[0])[0])]
    for folder, archive in zip(folders, archives, strict=True):
        own, best = parameter_task(archive.problem), start_and_best(archive)[1]
        if own.signals != task.signals:
            raise InvalidInput(
                f"{folders[0]} and {folder} record different signals. Read each report instead."
            )
        if not best.recorded:
            raise InvalidInput(
                f"{folder} has not run its best values yet. Finish that study first."
            )
        if own.digest != task.digest:
            notes.append(f"{folder} was tuned on another task file, '{own.name}'.")
        sides.append((folder, best))
    runs = [side.performance for _, side in sides]
    stated = task.requirements_like(runs[0])
    controllers = [
        ComparedController(name, side.name, side.trial.parameters.plain(), stated.results([run]))
        for (name, side), run in zip(sides, runs, strict=True)
    ]
    outcomes = [ScenarioOutcome(run.aborted, task.metrics(run) * (not run.aborted)) for run in runs]
    rows = [ScenarioRow(NOMINAL, derived=False, held_out=False, outcomes=outcomes)]
    opening = (
        f"Each column is its study's own recording, against the requirements of '{task.name}'."
    )
    return StudyComparison(task.name, controllers, rows, notes, opening)


def _simulated(folders: Sequence[str], archives: list[Archive]) -> StudyComparison:
    """Simulate each study's result in the scenarios of the first."""
    task, notes = task_of(archives[0]), []
    sides = [("start", start_and_best(archives[0])[0])]
    for folder, archive in zip(folders, archives, strict=True):
        own = task_of(archive)
        if difference := _difference(task, own):
            raise InvalidInput(
                f"{folders[0]} and {folder} are studies of different robots: they differ in "
                f"their {difference}. Compare studies of one robot, or read each report."
            )
        if own.digest != task.digest:
            notes.append(f"{folder} was tuned on another task file, '{own.name}'.")
        sides.append((folder, start_and_best(archive)[1]))
    evaluations = [Evaluation(task, side.trial.parameters) for _, side in sides]
    controllers = [
        ComparedController(name, side.name, side.trial.parameters.plain(), each.requirements())
        for (name, side), each in zip(sides, evaluations, strict=True)
    ]
    # A timing belongs to one manoeuvre, so it is not tried on derived ones.
    derived = {} if any(each.values["timing"] for each in controllers) else task.derived
    rows = scenario_rows(task, [*task.scenarios.values(), *derived.values()], evaluations)
    opening = f"Simulated on the task '{task.name}', with the same noise for all."
    return StudyComparison(task.name, controllers, rows, notes, opening)


COMPARISONS = {"robot": _simulated, "parameters": _recorded}


def _difference(task: Task, other: Task) -> str | None:
    """Return what keeps a K from meaning the same on both tasks' robots, if anything."""
    ours, theirs = task.body, other.body
    for name, key in (("states", "states"), ("actuators", "actuators"), ("sample time", "dt")):
        if getattr(ours, key) != getattr(theirs, key):
            return name
    if not (task.urdf and other.urdf):
        return None if task.spec.robot == other.spec.robot else "dynamics"
    # A corrected mass or a new colour does not make another robot.
    one, two = (body.exact_model_at(task.model.poses[0]) for body in (ours, theirs))
    return None if one.resembles(two) else "dynamics"


def _cell(metric: Metric | None) -> str:
    return f"{'> ' * metric.lower_bound}{metric.value:.3g}" if metric else "-"
