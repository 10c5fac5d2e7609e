"""Asking the performer for a trial, and telling its performance from any other."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from hpl_ros.common.digests import array_digest
from hpl_ros.errors import InvalidInput
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.performance import Performance
from hpl_ros.problem import PerformedTask
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.spec.task import CLOSING
from hpl_ros.study.messages import MOST_UPCOMING, Request
from hpl_ros.trial import Trial


class TrialClient:
    """Has one request open at a time, and calls `performed` once with the answer to it."""

    def __init__(
        self,
        node: TypedNode,
        task: PerformedTask,
        performed: Callable[[Trial[Any], Performance], None],
    ) -> None:
        self._task, self._digest, self._performed = task, task.digest, performed
        self._send_gains = node.publisher(topics.GAINS)
        self._send_request = node.publisher(topics.REQUEST)
        self._open: tuple[str, Trial[Any]] | None = None
        self._prefix = ""
        node.subscribe(topics.PERFORMANCE, self._on_performance)

    @property
    def waiting(self) -> bool:
        return self._open is not None

    def request(self, trial: Trial[Any], upcoming: Sequence[Trial[Any]] = ()) -> None:
        """Publish a request, and its K if it has one, in place of any other that is open."""
        if self._open and self._open[1].key == trial.key:
            return
        self._open = self._prefix + uuid4().hex, trial
        values = trial.parameters.plain()
        if isinstance(trial.parameters, ControllerParams):
            self._send_gains(trial.parameters.gains)
            values["gains"] = array_digest(trial.parameters.gains)
        else:
            later = upcoming[:MOST_UPCOMING]
            values["upcoming"] = [each.parameters.plain() | {"seed": each.seed} for each in later]
        self._send_request(
            Request(
                id=self._open[0],
                task=self._digest,
                **values,
                seed=trial.seed,
                scenario=trial.scenario,
                closing=trial.scenario == CLOSING,
                role=trial.role,
            )
        )

    def _on_performance(self, samples: Samples) -> None:
        if not self._open or samples.id != self._open[0]:
            return
        run, signals = samples.performance, self._task.signals
        if (run.effort.shape[1], run.state.shape[1]) != (len(signals.effort), len(signals.state)):
            raise InvalidInput("the performance is of another robot.")
        trial, self._open = self._open[1], None
        self._performed(trial, self._task.labelled(run, trial.scenario))
