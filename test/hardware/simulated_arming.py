"""The supervisor, the watchdog, a route and the rehearsal's robot, in simulated time and no ROS."""

from dataclasses import replace

import numpy as np

from hpl_ros.hardware.findings import RobotStatus
from hpl_ros.hardware.gains_backup import GainsKeeper
from hpl_ros.hardware.joint_states import JointStateSample
from hpl_ros.hardware.link import ControllerState
from hpl_ros.hardware.mock.balancer import MockBalancer
from hpl_ros.hardware.mock.robot import MockRobot
from hpl_ros.hardware.preflight import assess
from hpl_ros.hardware.recording import prepare
from hpl_ros.hardware.safe_action import SafeAction
from hpl_ros.hardware.supervisor import Supervisor
from hpl_ros.hardware.watchdog import Watchdog
from hpl_ros.robot.control.parameters import ControllerParams


class DirectLink:
    """Hands each command to the robot after `delay` seconds, and keeps a copy."""

    def __init__(self, robot, other=None):
        self.robot, self.other, self.delay = robot, other, 0.0
        self.sent, self._in_transit = [], []

    def send(self, command):
        self.sent.append(command)
        self._in_transit.append((self.robot.time + self.delay, command))
        self.deliver()

    def deliver(self):
        while self._in_transit and self._in_transit[0][0] <= self.robot.time:
            self.robot.take(self._in_transit.pop(0)[1])

    def prepare(self, command):
        pass

    def brake(self):
        self.robot.brake()

    def overheard(self):
        return self.other.sent[-1] if self.other else None


class MemoryBackup(dict):
    path = "memory"

    def read(self):
        return dict(self)

    def write(self, gains):
        self.clear()
        self.update(gains)


class SimulatedArming:
    """Time moves only in `tick`.

    Args:
        plant: the configuration of the robot itself, if it is not as the task says.
        controller_state: whether that topic is heard, as it is where control_msgs is installed.
        diagnostics: whether the controller's lifecycle is reported, as it is from Jazzy on.

    Attributes:
        alive: remove a name from it to stop that process.
        corrupt, corrupt_imu: changes each joint state or IMU sample, or drops it.
        states, efforts: the robot's true ones, in each period.
    """

    def __init__(self, config, plant=None, controller_state=False, diagnostics=False, seed=1):
        self.config, self._hears = config, (controller_state, diagnostics)
        self.robot = (MockBalancer if config.balancer else MockRobot)(plant or config, seed)
        self.monitor = config.route.monitor_class(config)
        self.parameters = self.robot.controller.parameters
        self.link = DirectLink(self.robot)
        self.watchdog_link = DirectLink(self.robot, self.link)
        self.route = config.route.connected(self.monitor, self.link)
        self._watchdog_route = config.route.connected(self.monitor, self.watchdog_link)
        self.supervisor = Supervisor(self.route)
        self.watchdog = Watchdog(
            self.route.config.heartbeat_timeout,
            lambda now: SafeAction(self._watchdog_route, now).step,
        )
        self.gains = GainsKeeper(self.route, MemoryBackup(), self._set_parameters, self._sleep)
        self.alive = {"performer", "watchdog", "proposer"}
        self.corrupt = self.corrupt_imu = lambda sample: sample
        self._imu = []
        self.states, self.efforts, self.references = [], [], []
        self._samples, self._feedback, self._armings = [], None, 0
        self.wait(0.1)

    @property
    def now(self):
        return self.robot.time

    def _set_parameters(self, values):
        self.parameters |= values
        return True

    def _sleep(self, seconds):
        for _ in range(round(seconds / self.config.body.dt)):
            self._step_robot()

    def tick(self):
        supervisor, watchdog, interlocks = (
            self.supervisor,
            self.watchdog,
            self.supervisor.interlocks,
        )
        self._step_robot()
        now = self.now
        if "proposer" in self.alive:
            interlocks.proposer.hear(supervisor.arming, now)
        if "performer" in self.alive:
            supervisor.step(now)
            self.references.append(supervisor.reference)
            watchdog.hear(supervisor.arming, now)
            if supervisor.phase == "arming":
                watchdog.watch(supervisor.arming, now)
            elif supervisor.phase == "disarmed":
                watchdog.release(supervisor.arming)
            if supervisor.armed:
                self.gains.apply()
            elif self.gains.changed and not supervisor.halting:
                self.gains.restore()
        if "watchdog" in self.alive:
            watchdog.step(now)
            interlocks.watchdog.hear(watchdog.heartbeat, now)

    def _step_robot(self):
        (controller_state, diagnostics), second = self._hears, int(self.now)
        self.link.deliver()
        stamp, state, feedback = self.robot.step()
        self.states.append(self.robot.state)
        self.efforts.append(self.robot.command)
        if self.robot.imu and (imu := self.corrupt_imu(replace(self.robot.imu, received=self.now))):
            self.monitor.take(imu)
            self._imu = [*self._imu[-9:], imu]
        sample = JointStateSample(self.now, stamp, self.robot.joints, *np.split(state, 2))
        if sample := self.corrupt(sample):
            self.monitor.take(sample)
            self._samples = [*self._samples[-9:], sample]
        if feedback is not None and (controller_state or not isinstance(feedback, ControllerState)):
            self._feedback = feedback
            self.route.hear(feedback)
        if diagnostics and int(self.now) > second:
            state = "active" if self.robot.controller.active else "inactive"
            self.supervisor.interlocks.lifecycle.hear(state, self.now)

    def wait(self, seconds):
        for _ in range(round(seconds / self.config.body.dt)):
            self.tick()

    def until(self, *phases):
        """Return how many seconds it took to reach one of these phases."""
        began = self.now
        while self.supervisor.phase not in phases:
            lost = self.supervisor.phase == "disarmed" or self.now > began + 60
            assert not lost, f"{self.supervisor.phase}: {self.supervisor.reason}"
            self.tick()
        return self.now - began

    def status(self):
        return RobotStatus(self._samples, self.parameters, feedback=self._feedback, imu=self._imu)

    def errors(self):
        """Return what the check would refuse."""
        findings = assess(self.config, self.status())
        return " ".join(finding.text for finding in findings if finding.level == "error")

    def arm(self):
        """Arm, whatever the check would say."""
        self._armings += 1
        arming, status = f"{self._armings:012x}", self.status()
        self.gains.assess(status)
        for route in (self.route, self._watchdog_route):
            route.begin(arming, self.parameters["joints"], self.gains.original)
        self.route.configure(status)
        self.supervisor.arm(arming, self.now, watch_lifecycle=self._hears[1])
        return self

    def submit(self, factor=1.0, timing=None, scenario="nominal"):
        controller = ControllerParams(factor * self.config.task.start_gains, timing or {})
        run = prepare(self.config, controller, scenario, [controller])
        self.supervisor.submit(run)
        return run

    def perform(self, *arguments, **options):
        run = self.submit(*arguments, **options)
        self.until("performing")
        self.until("holding", "disarmed")
        return run.performance(self.config.body.signals)

    def in_mid_motion(self, seconds=0.25):
        self.arm().submit()
        self.until("performing")
        self.wait(seconds)
        return self

    def stop_delay(self, visible=0.02):
        """Freeze the driver, and return the time from a visible motion to the safe action.

        That is negative, or 0, if the safe action comes first.
        """
        joints, first = len(self.config.home), len(self.states)
        pose = self.robot.state[:joints]
        self.robot.frozen |= not self.robot.frozen.any()
        self.until("stopping")
        away = np.abs(np.array(self.states[first:])[:, :joints] - pose)[:, self.robot.frozen]
        return int(np.cumsum(away.max(axis=1) > visible).astype(bool).sum()) * self.config.body.dt
