"""Arming, performing each trial on running nodes, and deciding what its outcome means."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from math import inf
from uuid import uuid4

from hpl_ros.common.phases import Phase
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import Fault, LimitBreach, RunFailure
from hpl_ros.hardware.findings import Finding
from hpl_ros.hardware.interlocks import QUIET_TIME, Interlocks
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.link import GraphLink
from hpl_ros.hardware.ros_trial.parameter_keeper import NodeValues, ParameterKeeper, leave_safe
from hpl_ros.hardware.ros_trial.preflight import check_nodes, not_ready
from hpl_ros.hardware.ros_trial.recorder import TopicRecorder
from hpl_ros.hardware.ros_trial.step_limit import is_within_reach
from hpl_ros.hardware.ros_trial.steps import DISCOVERY_TIMEOUT, StepRunner
from hpl_ros.parameters.space import NamedValues
from hpl_ros.parameters.task import ParameterTrial
from hpl_ros.performance import Performance

log = logging.getLogger(__name__)

FAILURES_TO_BLAME = 2  # of the same values
BUSY: tuple[Phase, ...] = ("resetting", "performing")


class TrialSupervisor:
    """`arm` and `step` wait, and spin the link meanwhile. A timer must call `watch` all the time.

    Between runs the robot is stopped, and the nodes have their own parameters.
    Other threads may call only `stop`.

    Args:
        deliver: is given a request's id and its performance.

    Attributes:
        reason: why it was last disarmed.
        trial: the one in hand.
        original: the nodes' own parameters, as found by the last arming.
    """

    def __init__(
        self,
        config: RosTrialConfig,
        link: GraphLink,
        recorder: TopicRecorder,
        deliver: Callable[[str, Performance], None],
    ) -> None:
        self._config, self._link, self._recorder, self._deliver = config, link, recorder, deliver
        self._steps = StepRunner(config, link)
        self.keeper, self.interlocks = (
            ParameterKeeper(config, link, self._steps),
            Interlocks(config),
        )
        self.phase: Phase = "disarmed"
        self.arming = self.reason = ""
        self.trial: ParameterTrial | None = None
        self.original: NodeValues = {}
        self._waiting: tuple[str, ParameterTrial] | None = None
        self._worked: list[NamedValues] = []
        self._failures = Counter[str]()
        self._asked, self._stopped = 0.0, -inf
        # The first ends the arming, and the second only the run.
        self._halt: Fault | None = None
        self._failure: Fault | None = None

    @property
    def armed(self) -> bool:
        return self.phase not in ("disarmed", "checking")

    def recover(self) -> list[Finding]:
        """Restore what an earlier run could not. Raise InvalidInput if that fails too."""
        try:
            owed = self.keeper.adopt(only_unchanged=True)
        except RunFailure as failure:
            raise InvalidInput(
                f"An earlier run's parameters are not restored: {failure}."
            ) from None
        if problem := self.keeper.restore():
            raise InvalidInput(f"After an earlier run, {problem}.")
        text = "An earlier run left {} without its own parameters. Restored: {}."
        return [Finding("warning", text.format(node, own)) for node, own in owed.items() if own]

    def arm(self, asked: float, worked: list[NamedValues]) -> list[Finding]:
        """Check and arm, or raise InvalidInput. `worked` are the study's finished runs."""
        if self.armed or asked < self._stopped + QUIET_TIME:
            raise InvalidInput("It is armed already." if self.armed else "It is still stopping.")
        self.phase, self._halt = "checking", None
        try:
            findings = self._check()
            if self._stopped > asked:
                raise InvalidInput("It was stopped while it was being checked.")
        except InvalidInput as error:
            self.phase, self.reason = "disarmed", str(error)
            raise
        self.interlocks.panels.forget(before=asked - QUIET_TIME)
        self._worked += [each for each in worked if each not in self._worked]
        self._waiting, self._asked = None, time.monotonic()
        self.phase, self.arming, self.reason = "arming", uuid4().hex[:12], ""
        return findings

    def submit(self, request: str, trial: ParameterTrial) -> None:
        if self.armed and request.startswith(self.arming):
            self._waiting = request, trial

    def stop(self, reason: str) -> None:
        self._stopped = time.monotonic()
        self._halt = self._halt or Fault(reason)

    def watch(self) -> None:
        """Look for a fault, and send the stop at once if the robot may be moving."""
        now = time.monotonic()
        try:
            asked = self._asked if self.phase == "arming" else None
            if self.armed and self.interlocks.closed(self.arming, now, asked) and asked:
                self.phase = "idle"
        except Fault as fault:
            self._halt = self._halt or fault
        if self.phase in BUSY:
            try:
                self._recorder.check(now)
            except Fault as fault:
                self._failure = self._failure or fault
            if self._halt or self._failure:
                self._steps.interrupt()

    def step(self) -> None:
        """Perform the waiting trial, or disarm, if either is due."""
        stopped = False
        if self.phase == "idle" and self._waiting and not self._halt:
            (request, self.trial), self._waiting = self._waiting, None
            stopped = self._perform(request, self.trial)
            self.phase, self.trial = "idle", None
        if self.armed and self._halt:
            self.reason = str(self._halt)
            if not stopped and self.phase != "arming":
                self.phase = "stopping"
                self._steps.stop()
            self.phase = "disarmed"

    def _check(self) -> list[Finding]:
        config, findings = self._config, list[Finding]()
        if self.keeper.unrestored:
            findings += self.recover()
        findings += check_nodes(config, self._link, self._recorder)
        if errors := [finding.text for finding in findings if finding.level == "error"]:
            raise InvalidInput(" ".join(errors))
        try:
            self.original = self.keeper.present()
        except RunFailure as failure:
            raise InvalidInput(f"{failure}.") from None
        return findings

    def _guard(self) -> None:
        self.watch()
        if fault := self._halt or self._failure:
            raise fault

    def _perform(self, request: str, trial: ParameterTrial) -> bool:
        """Return whether the stop has been performed."""
        config, task = self._config, self._config.task
        if not is_within_reach(task.space, config.reach, trial.parameters, self._worked):
            why = "it was not performed: it is too far from any parameters that have worked"
            self._deliver(request, task.aborted_run(why))
            return False
        self._failure = fault = None
        try:
            # What is wrong before a candidate is set is not its fault.
            self._await(lambda: not_ready(config, self._link, self._recorder), Fault)
        except Fault as problem:
            self._halt = self._halt or problem
            return False
        try:
            self._run(trial.parameters)
        except Fault as problem:
            fault = problem
            self._steps.interrupt()
        finally:
            trouble = self._leave(fault)
        if not self._halt:
            self._conclude(request, trial, fault)
        if trouble:
            self._halt = Fault("; ".join(filter(None, [str(self._halt or fault or ""), trouble])))
        if config.spec.reset == "manual":
            self._halt = self._halt or Fault("the run is over")
        return True

    def _run(self, values: NamedValues) -> None:
        config, recorder = self._config, self._recorder
        self.phase = "resetting"
        recorder.watch()
        try:
            self.keeper.apply(config.task.space.by_node(values.values))
            self._steps.perform(config.reset, "reset", self._guard)
            self._await(lambda: list(filter(None, [recorder.doubt(time.monotonic())])), RunFailure)
            recorder.begin()
            self.phase = "performing"
            self._steps.perform(config.spec.run, "run", self._guard)
        except InvalidInput as error:
            raise Fault(str(error)) from None

    def _await(self, problems: Callable[[], list[str]], kind: type[Fault]) -> None:
        deadline = time.monotonic() + DISCOVERY_TIMEOUT
        while found := problems():
            if time.monotonic() > deadline:
                raise kind("; ".join(found))
            self._link.spin()
            self._guard()

    def _leave(self, fault: Fault | None) -> str:
        """Stop the robot and restore the parameters. Return what could not be done."""
        self._recorder.end()
        self.phase, self.reason = "stopping", str(fault or "the run is over")
        return leave_safe(self._steps, self.keeper)

    def _conclude(self, request: str, trial: ParameterTrial, fault: Fault | None) -> None:
        try:
            if fault:
                raise fault
            run = self._recorder.run.performance()
        except Fault as problem:
            self._on_failure(request, trial, problem)
        else:
            self._finish(request, trial, run)

    def _finish(self, request: str, trial: ParameterTrial, run: Performance) -> None:
        self._deliver(request, run)
        if not run.aborted:
            self._worked.append(trial.parameters)
        # A simulation goes on after an abort, unless even the start cannot finish.
        elif not (self._config.simulated and self._worked):
            self._halt = self._halt or Fault(run.aborted)

    def _on_failure(self, request: str, trial: ParameterTrial, fault: Fault) -> None:
        """Blame the candidate, try it again, or leave the run void."""
        values, space = trial.parameters, self._config.task.space
        failed = isinstance(fault, RunFailure)
        self._failures[values.digest()] += failed
        repeated = failed and self._failures[values.digest()] >= FAILURES_TO_BLAME
        proven = values == space.values(space.start) or values in self._worked
        if isinstance(fault, LimitBreach) or (repeated and not proven):
            self._finish(request, trial, self._recorder.run.performance(str(fault)))
        elif failed and not repeated and self._config.simulated:
            log.warning("A run failed, and is tried again: %s.", fault)
            self._waiting = self._waiting or (request, trial)
        else:
            self._halt = self._halt or fault
