"""What the report of a task with no model has beside the parts that every report has."""

from dataclasses import dataclass
from typing import Any

from hpl_ros.export.anonymise import Anonymiser
from hpl_ros.export.result import EvaluatedController, closing_performances
from hpl_ros.parameters.problem import parameter_task
from hpl_ros.parameters.spec import ParameterSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult
from hpl_ros.report.before_after import BeforeAfter, changes
from hpl_ros.report.svg_charts import named_charts, path_chart

AT_THE_END = 0.01  # share of a range


@dataclass(frozen=True)
class ParameterRow:
    """`places` are those of the start and of the best in the range, from 0 to 1."""

    spec: ParameterSpec
    start: float
    best: float
    places: tuple[float, float]

    @property
    def at_an_end(self) -> bool:
        return self.start != self.best and not AT_THE_END < self.places[1] < 1 - AT_THE_END


def parameter_page(
    start: EvaluatedController, best: EvaluatedController, every_scenario: bool
) -> dict[str, Any]:
    """Return the values of report_parameters.html. Every performance is a recording."""
    archive, task = start.archive, parameter_task(start.archive.problem)
    space, result, public = task.space, archive.history.ending.result, Anonymiser(archive)
    old, new = (side.trial.parameters.values for side in (start, best))
    places = zip(*(space.vector(each) - space.bounds[0] for each in (old, new)), strict=True)
    shown = {}
    if start.recorded:
        shown["Recorded runs"] = (start.name, start.performance, best.performance)
    if "best" in (closing := closing_performances(archive)):
        (rival, before), (_, after) = closing.items()
        shown["Closing check"] = (rival, before, after)
    requirements = [RequirementResult(**each) for each in result.requirements] if result else []
    return {
        "task": task,
        "task_file": public.settings["task"],
        "requirements": requirements or (task.results(best.performance) if best.recorded else []),
        "comparisons": [
            _compared(task, title, name, public.performance(before), public.performance(after))
            for title, (name, before, after) in shown.items()
        ],
        "parameters": [
            ParameterRow(spec, old[name], new[name], place)
            for (name, spec), place in zip(space.entries.items(), places, strict=True)
        ],
        "animation": {"robot": None, "motions": []},
    }


def _compared(
    task: ParameterTask, title: str, start_name: str, start: Performance, best: Performance
) -> BeforeAfter:
    path = task.path and path_chart(start, best, task.path.x, task.path.y)
    found = changes(task.metrics, start, best)
    motion: dict[str, Any] = {"pushes": [], "path": path}
    return BeforeAfter(title, start_name, start, best, found, named_charts(start, best), motion)
