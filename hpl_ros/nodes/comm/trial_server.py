"""Turning each request into a trial, once."""

from collections import deque
from collections.abc import Callable

from hpl_ros.common.arrays import Matrix
from hpl_ros.common.digests import array_digest
from hpl_ros.errors import InvalidInput
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.parameters.task import ParameterTask, ParameterTrial
from hpl_ros.problem import PerformedTask
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.runner import RobotTrial
from hpl_ros.robot.spec.task import CLOSING
from hpl_ros.robot.task import Task
from hpl_ros.study.messages import Request
from hpl_ros.trial import Trial


class ParameterTrialServer:
    """Calls `perform` with a request's id and its trial, once. Its values are within their ranges.

    Args:
        refused: is told why a request was ignored.

    Attributes:
        upcoming: the trials that the latest request says will follow it.
    """

    def __init__(
        self,
        node: TypedNode,
        task: ParameterTask,
        perform: Callable[[str, ParameterTrial], None],
        refused: Callable[[str], object] = lambda why: None,
    ) -> None:
        self._task, self._perform = task, perform
        self._done: deque[str] = deque(maxlen=256)
        self.upcoming: list[ParameterTrial] = []
        node.subscribe(topics.REQUEST, self._on_request, refused)

    def _on_request(self, request: Request) -> None:
        _require_task(request, self._task)
        if request.id not in self._done:
            checked = self._task.checked
            values = checked(request.parameters or {})
            self.upcoming = [
                Trial(checked(each.parameters), each.seed) for each in request.upcoming
            ]
            self._done.append(request.id)
            self._perform(request.id, Trial(values, request.seed, role=request.role))


class TrialServer:
    """Calls `perform` with a request's id and its trial, once, when its K has come too.

    DDS may deliver the two in either order.
    """

    def __init__(
        self, node: TypedNode, task: Task, perform: Callable[[str, RobotTrial], None]
    ) -> None:
        self._task, self._perform = task, perform
        self._gains: deque[tuple[str, Matrix]] = deque(maxlen=32)
        self._waiting: Request | None = None
        self._done: deque[str] = deque(maxlen=256)
        node.subscribe(topics.GAINS, self._on_gains, self._on_refused)
        node.subscribe(topics.REQUEST, self._on_request)

    def _on_gains(self, gains: Matrix) -> None:
        self._gains.append((array_digest(gains), self._task.checked(gains)))
        self._match()

    def _on_refused(self, why: str) -> None:
        """A simulation loses nothing by ignoring a bad K."""

    def _on_request(self, request: Request) -> None:
        _require_task(request, self._task)
        if request.id not in self._done:
            self._waiting = request
            self._match()

    def _match(self) -> None:
        request = self._waiting
        if request and (gains := dict(self._gains).get(request.gains)) is not None:
            self._waiting = None
            self._done.append(request.id)
            closing = request.closing and CLOSING in self._task.scenarios
            scenario = self._task.scenario(CLOSING if closing else request.scenario).name
            controller = ControllerParams(gains, request.timing)
            self._perform(request.id, Trial(controller, request.seed, scenario, request.role))


def _require_task(request: Request, task: PerformedTask) -> None:
    if request.task != task.digest:
        raise InvalidInput(f"it is for another task than this performer's '{task.name}'.")
