"""The slow half of the live performer: arming, checking requests, setting gains, and reporting."""

import time
from collections.abc import Callable
from math import inf
from threading import Event, Lock
from typing import Any
from uuid import uuid4

from std_srvs.srv import Trigger

from hpl_ros.common.arrays import Matrix
from hpl_ros.errors import HplError, InvalidInput
from hpl_ros.hardware.gains_backup import GainsBackup, GainsKeeper
from hpl_ros.hardware.interlocks import QUIET_TIME
from hpl_ros.hardware.link import LifecycleReport
from hpl_ros.hardware.preflight import assess, reports_lifecycle
from hpl_ros.hardware.recording import LiveRun, prepare
from hpl_ros.hardware.routes import Route
from hpl_ros.hardware.supervisor import Supervisor
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.trial_server import TrialServer
from hpl_ros.nodes.hardware.robot_probe import RobotProbe
from hpl_ros.nodes.hardware.robot_topics import ARM, LIVE, RobotTopics
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.runner import RobotTrial, refusal
from hpl_ros.starters.problems import robot_record
from hpl_ros.study.messages import Command, Live
from hpl_ros.study.settings import Settings
from hpl_ros.trial import NOMINAL

REPORT_PERIOD = 0.05  # seconds


class LiveTrialServer(TrialServer):
    """Checks each request and hands it to the supervisor, and sends back what was performed.

    Attributes:
        journalled: the controllers that worked in earlier runs of the study.
    """

    def __init__(
        self, node: TypedNode, route: Route, supervisor: Supervisor, stop: Callable[[str], None]
    ) -> None:
        super().__init__(node, route.config.task, self._on_trial)
        self._route, self._supervisor, self._stop = route, supervisor, stop
        self.journalled: list[ControllerParams] = []
        self._worked = [ControllerParams(route.config.task.start_gains)]
        self.requests: dict[LiveRun, tuple[str, RobotTrial]] = {}
        self._send = node.publisher(topics.PERFORMANCE)
        self._send_raw = node.publisher(topics.RAW_SAMPLES)

    def deliver(self) -> None:
        while ready := self._supervisor.finished.ready:
            run = ready.popleft()
            self._worked += [] if run.aborted else [run.controller]
            request = self.requests.pop(run)[0]
            self._send_raw(Samples(request, run.raw_samples()))
            self._send(Samples(request, run.performance(self._route.body.signals)))

    def _on_gains(self, gains: Matrix) -> None:
        """Every K is checked as it comes, whether or not it is requested."""
        task = self._route.config.task
        if not task.stability.is_stable(task.checked(gains)[None])[0]:
            raise InvalidInput("it fails the stability check.")
        super()._on_gains(gains)

    def _on_refused(self, why: str) -> None:
        """The study sends no such K, so something else is on the topic."""
        if self._supervisor.armed:
            self._stop(f"a bad K came: {why:.200}")

    def _on_trial(self, request: str, trial: RobotTrial) -> None:
        config, supervisor = self._route.config, self._supervisor
        if not (supervisor.armed and request.startswith(supervisor.arming)):
            return
        try:
            run = prepare(config, trial.parameters, trial.scenario, self._worked + self.journalled)
        except InvalidInput as error:
            self._send(Samples(request, refusal(config.task, f"it was not performed: {error}")))
            return
        self._route.prepare(run.path)
        self.requests[run] = request, trial
        supervisor.submit(run)


class LiveReporter:
    """Publishes `live` on each change and every REPORT_PERIOD, and prints what needs a person."""

    def __init__(self, node: TypedNode, settings: Settings) -> None:
        self._settings, self._send = settings, node.publisher(LIVE)
        self._last: tuple[object, float] = (None, -inf)

    def report(self, ending: bool, **fields: Any) -> None:
        """`ending` says that the study is over, so that nobody is asked to arm it again."""
        settings, now = self._settings, time.monotonic()
        changed = self._last[0] != (news := (fields["phase"], fields["reason"]))
        if not changed and now < self._last[1] + REPORT_PERIOD:
            return
        self._last = news, now
        self._send(live := Live(robot=settings.robot, study=settings.study, **fields))
        if changed and live.phase in ("disarmed", "waiting"):
            command = f"hpl robot arm robot:={live.robot} namespace:={settings.namespace}"
            words = live.words + f" Use the panel, or: {command}" * (live.phase == "disarmed")
            print(f"Disarmed: {live.reason.rstrip('.')}." if ending else words, flush=True)


class ArmingService:
    """Hold `lock` to step the supervisor. Other threads may call only `stop` and `close`.

    Attributes:
        engaged: true from arming until it has reported that the robot is left as it was found.
    """

    def __init__(
        self,
        node: TypedNode,
        settings: Settings,
        route: Route,
        supervisor: Supervisor,
        probe: RobotProbe,
    ) -> None:
        names = RobotTopics(route.config, settings.namespace)
        self._node, self._settings, self._probe = node, settings, probe
        self._route, self._supervisor, self.lock = route, supervisor, Lock()
        self._gains = GainsKeeper(route, GainsBackup(names.controller), probe.controller.write)
        self._trials = LiveTrialServer(node, route, supervisor, self.stop)
        self._reporter = LiveReporter(node, settings)
        self._order: list[str] = []
        self.engaged, self._stopped = False, -inf
        node.subscribe(topics.COMMAND, self._on_command)
        node.subscribe(names.lifecycle, lambda new: self._on_lifecycle(new, names.controller_name))
        if names.goals:
            node.subscribe(names.goals, self._on_goals)
        node.node.create_service(Trigger, ARM, self._on_arm)

    def serve(self, done: Event) -> None:
        try:
            while not done.is_set():
                self._node.spin_once(0.02)
                self._attend()
        finally:
            self.close()
        self._attend()

    def stop(self, reason: str) -> None:
        with self.lock:
            self._stopped = max(self._stopped, time.monotonic())
            self._supervisor.stop(reason)

    def close(self) -> None:
        """Stop, and never arm again."""
        self._stopped = inf
        self.stop("the performer is shutting down")

    def _attend(self) -> None:
        supervisor = self._supervisor
        self._trials.deliver()
        with self.lock:
            armed, halting = supervisor.armed, supervisor.halting
        if armed and (problem := self._gains.apply()):
            self.stop(problem)
        if self._gains.changed and not (armed or halting):
            self._gains.restore()
        self._report()

    def _on_arm(self, request: Any, response: Any) -> Any:
        try:
            response.success, response.message = True, self._arm()
        except HplError as error:
            response.success, response.message = False, str(error)
        return response

    def _arm(self) -> str:
        config, supervisor, began = self._route.config, self._supervisor, time.monotonic()
        if (
            supervisor.phase != "disarmed"
            or self._gains.changed
            or began < self._stopped + QUIET_TIME
        ):
            raise InvalidInput(
                "It is armed already." if supervisor.armed else "It is still stopping."
            )
        self._report(checking=True)
        status = self._probe.status()
        self._trials.journalled, journalled_gains = robot_record(self._settings.study)
        findings = assess(config, status) + self._gains.assess(status, journalled_gains)
        if errors := [finding.text for finding in findings if finding.level == "error"]:
            supervisor.refuse(" ".join(errors))
            raise InvalidInput(supervisor.reason)
        self._trials.deliver()
        self._trials.requests.clear()
        self._order = [name for name in status.parameters["joints"] if name in config.route.motors]
        arming = uuid4().hex[:12]
        with self.lock:
            if self._stopped > began:
                self._stopped = max(self._stopped, time.monotonic())
                raise InvalidInput("It was stopped while it was being checked.")
            supervisor.interlocks.panels.forget(before=began - QUIET_TIME)
            self._route.begin(arming, self._order, self._gains.original)
            self._route.configure(status)
            supervisor.arm(arming, time.monotonic(), reports_lifecycle(config, status))
            self.engaged = True
        return "\n".join(f"{finding.level}: {finding.text}" for finding in findings)

    def _on_command(self, command: Command) -> None:
        if command.action == "spoilt":
            self.stop("an operator marked the run as invalid")

    def _on_lifecycle(self, report: LifecycleReport, controller: str) -> None:
        if state := report.states.get(controller):
            self._supervisor.interlocks.lifecycle.hear(state, report.stamp)

    def _on_goals(self, running: bool) -> None:
        if running and self._supervisor.armed:
            with self.lock:
                self._supervisor.stop("something else sent the controller a goal", displaced=True)

    def _report(self, checking: bool = False) -> None:
        supervisor = self._supervisor
        with self.lock:
            phase, reason, run = supervisor.phase, supervisor.reason, supervisor.run
            reference, latest = supervisor.reference, self._route.monitor.latest
        if phase == "disarmed":
            phase = "stopping" if self._gains.changed else "checking" if checking else phase
        trial = self._trials.requests[run][1] if run else None
        proposing = supervisor.interlocks.proposer.confirms(supervisor.arming, time.monotonic())
        self._reporter.report(
            ending=self._stopped == inf or bool(supervisor.arming and not proposing),
            arming=supervisor.arming,
            phase=phase,
            reason=reason,
            role=trial.role if trial else "",
            performance=trial.key if trial else "",
            scenario=trial.scenario if trial else NOMINAL,
            elapsed=run.samples[-1][0] if run and run.samples else 0,
            state=latest.state.tolist() if latest else [],
            reference=reference.tolist(),
            order=self._order,
            original=self._gains.original,
        )
        self.engaged &= phase != "disarmed"
