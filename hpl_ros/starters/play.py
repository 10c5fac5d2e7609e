"""`gains:=FILE`: performing exported gains, with no study and no learning."""

from collections.abc import Callable, Sequence
from typing import Any

from hpl_ros.errors import HplError
from hpl_ros.metrics import Metric
from hpl_ros.performance import Performance
from hpl_ros.problem import PerformedTask
from hpl_ros.study.settings import Settings
from hpl_ros.trial import Parameters, Trial


class Player:
    """The trials that lead to the file's gains: one, or on a live robot several small steps.

    Attributes:
        trials: those still to be performed, in order. An abort cancels the rest.
        introduction: lines to print before the first.
    """

    def __init__(
        self,
        task: PerformedTask,
        settings: Settings,
        steps: Sequence[Parameters],
        warnings: Sequence[str],
        metrics: Callable[[Performance], list[Metric]],
    ) -> None:
        self.introduction = [f"warning: {warning}" for warning in warnings]
        self.introduction += [f"Playing {settings.gains} on robot:={settings.robot}."]
        self.trials = [Trial(step, settings.seed, role="gains") for step in steps]
        self.task, self._metrics = task, metrics
        self._last: Performance | None = None

    def on_performance(self, trial: Trial[Any], performance: Performance) -> None:
        self.trials = [] if performance.aborted else self.trials[1:]
        self._last = self.task.labelled(performance, trial.scenario)

    def summary(self) -> list[str]:
        """Return lines to print at the end.

        Raises:
            HplError: a performance was aborted.
        """
        if self.trials or not self._last:
            return ["Stopped before the performance had ended."]
        seconds = f"{self._last.time[-1]:.3g} s"
        if self._last.aborted:
            raise HplError(f"Aborted after {seconds}: {self._last.aborted}.")
        lines = [f"  {metric}" for metric in self._metrics(self._last)]
        return [f"Completed the {seconds} manoeuvre within its limits.", *lines]
