"""Controllers side by side in a task's scenarios, and against its requirements."""

from collections.abc import Sequence
from dataclasses import dataclass

from hpl_ros.errors import InvalidInput
from hpl_ros.metrics import Metric, by_unit
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.metrics import metrics
from hpl_ros.robot.requirements import margin_results, motion_requirements
from hpl_ros.robot.runner import refusal, simulate
from hpl_ros.robot.task import Task
from hpl_ros.robot.trajectory.scenario import Scenario
from hpl_ros.robot.trajectory.variations import HOLD
from hpl_ros.robot.validation import limit_cycle
from hpl_ros.trial import NOMINAL, Trial

KEY_METRICS = ("RMS error", "Overshoot", "Settling time", "Peak effort")


@dataclass(frozen=True)
class ScenarioOutcome:
    """One controller in one scenario. An aborted run has no metrics."""

    aborted: str | None
    metrics: list[Metric]


@dataclass(frozen=True)
class ScenarioRow:
    """One scenario, with an outcome for each controller."""

    name: str
    derived: bool
    held_out: bool
    outcomes: list[ScenarioOutcome]

    @property
    def is_hold(self) -> bool:
        return self.derived and self.name == HOLD

    @property
    def by_metric(self) -> list[tuple[Metric, list[Metric | None]]]:
        """Each metric, as a heading and as every controller's value."""
        heads = max((each.metrics for each in self.outcomes), key=len)
        return [
            (head, [each.metrics[i] if each.metrics else None for each in self.outcomes])
            for i, head in enumerate(heads)
        ]


class Evaluation:
    """One controller on a task. It is simulated wherever it has no performance yet."""

    def __init__(
        self, task: Task, controller: ControllerParams, nominal: Performance | None = None
    ) -> None:
        self._task, self._controller = task, controller
        self._listed = {NOMINAL: nominal} if nominal else {}

    def outcome(self, scenario: str) -> ScenarioOutcome:
        run, body = self._run(scenario), self._task.body
        if run.aborted:
            return ScenarioOutcome(run.aborted, [])
        if scenario == HOLD and scenario not in self._task.scenarios:
            cycle, units = limit_cycle(run), by_unit([body.state_units[i] for i in body.outputs])
            found = [Metric("Limit cycle", float(cycle[i].max()), u) for u, i in units.items()]
        else:
            found = [each for each in metrics(body, run) if each.name in KEY_METRICS]
        return ScenarioOutcome(None, found)

    def requirements(self) -> list[RequirementResult]:
        """Return each floor and requirement, from K itself and not from a learner's vector."""
        task, stated = self._task, motion_requirements(self._task)
        runs = [self._run(name) for name in task.scenarios if len(stated)]
        return margin_results(task, self._controller.gains) + stated.results(runs)

    def _run(self, scenario: str) -> Performance:
        if scenario in self._listed:
            return self._listed[scenario]
        try:
            run = simulate(self._task, Trial(self._controller, 0, scenario))
        except InvalidInput as error:
            # A tuned timing may not suit another manoeuvre.
            run = refusal(self._task, str(error))
        if scenario in self._task.scenarios:
            self._listed[scenario] = run
        return run


def scenario_rows(
    task: Task, scenarios: Sequence[Scenario], evaluations: Sequence[Evaluation]
) -> list[ScenarioRow]:
    """Return the scenarios that are tuned on, and then those that are held out."""
    return [
        ScenarioRow(
            scenario.name,
            scenario.name not in task.scenarios,
            scenario.use == "validate",
            [each.outcome(scenario.name) for each in evaluations],
        )
        for scenario in sorted(scenarios, key=lambda each: each.use == "validate")
    ]
