"""`sim_robot`: PyBullet in real time, behind a ros2_control robot's topics and parameters."""

import gc
import time
from dataclasses import replace
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter_service import ParameterService
from std_srvs.srv import Trigger

from hpl_ros.common.seeds import stream
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.gains_backup import GainsBackup
from hpl_ros.hardware.joint_states import JointStateSample
from hpl_ros.hardware.link import LifecycleReport
from hpl_ros.hardware.mock.balancer import MockBalancer
from hpl_ros.hardware.mock.robot import MockRobot
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.comm.topics import Topic
from hpl_ros.nodes.hardware.robot_codecs import ClockCodec
from hpl_ros.nodes.hardware.robot_topics import LIVE, RobotTopics, newest
from hpl_ros.starters.problems import load_hardware_config
from hpl_ros.study.messages import Live
from hpl_ros.study.settings import Settings

MOST_BEHIND = 3  # periods; held up for longer, it lets its clock fall behind
DIAGNOSTICS_PERIOD = 0.25  # seconds
CLOCK = Topic("/clock", ClockCodec(), newest())


class SimRobot:
    """Its joints come in a new order each time.

    With `use_sim_time` it publishes /clock, and runs at `hardware.rehearsal.speed`.
    """

    def __init__(self, config: HardwareConfig, settings: Settings) -> None:
        assert config.rehearsal
        self._config, self._rng = config, stream(settings.seed, "shuffles")
        self.names = names = RobotTopics(config, settings.namespace)
        self.node = node = TypedNode("controller", names.controller.rpartition("/")[0])
        simulated = settings.use_sim_time
        kind = MockBalancer if config.balancer else MockRobot
        self.robot = kind(config, settings.seed, 1.0 if simulated else time.time())
        self._period = config.body.dt / (config.spec.rehearsal.speed if simulated else 1)
        self._due = time.monotonic()
        self._send_state = node.publisher(names.states)
        self._send_imu = node.publisher(names.imu) if names.imu else None
        self._send_feedback = node.publisher(names.feedback) if names.feedback else None
        self._send_clock = node.publisher(CLOCK) if simulated else None
        for name, value in self.robot.controller.parameters.items():
            node.node.declare_parameter(name, value)
        node.node.add_on_set_parameters_callback(self._on_parameters)
        ParameterService(node.node)
        node.node.create_service(Trigger, names.brake, self._on_brake)
        diagnose = node.publisher(names.lifecycle)
        node.timer(DIAGNOSTICS_PERIOD, lambda: diagnose(self._lifecycle()))
        node.subscribe(names.commands, self.take)
        node.subscribe(replace(LIVE, name=f"{settings.namespace}/{LIVE.name}"), self._attend)

    def step(self) -> None:
        """Take commands until the next period is due, and then run it."""
        self._due += self._period
        self.node.spin_once(max(self._due - time.monotonic(), 0))
        while (left := self._due - time.monotonic()) > 0:
            self.node.spin_once(left)
        if -left > MOST_BEHIND * self._period:
            self._due = time.monotonic()
        stamp, state, feedback = self.robot.step()
        if self._send_imu and self.robot.imu:
            self._send_imu(self.robot.imu)
        order = self._rng.permutation(len(self.robot.joints))
        position, velocity = state.reshape(2, -1)[:, order].tolist()
        names = [self.robot.joints[i] for i in order]
        velocity *= bool(self._config.has_velocity.any())
        self.publish(JointStateSample(self._due, stamp, names, position, velocity))
        if self._send_feedback and feedback is not None:
            self._send_feedback(feedback)
        if self._send_clock:
            self._send_clock(self.robot.time)

    def publish(self, sample: JointStateSample) -> None:
        self._send_state(sample)

    def take(self, command: Any) -> None:
        self.robot.take(command)

    def _lifecycle(self) -> LifecycleReport:
        state = "active" if self.robot.controller.active else "inactive"
        return LifecycleReport(self.robot.time, {self.names.controller_name: state})

    def _on_parameters(self, parameters: list[Any]) -> Any:
        self.robot.controller.parameters |= {each.name: each.value for each in parameters}
        return SetParametersResult(successful=True)

    def _on_brake(self, request: Any, response: Any) -> Any:
        self.robot.brake()
        response.success = True
        return response

    def _attend(self, live: Live) -> None:
        """Do as a person would: lift the robot once it is armed, or jog it home before."""
        due = "waiting" if self._config.spec.reset == "manual" else "checking"
        if live.phase == due:
            self.robot.attend()


def run(settings: Settings, stop: Shutdown) -> None:
    config = load_hardware_config(settings)
    robot = SimRobot(config, settings)
    # A new controller has its own gains, whatever became of the last one's.
    GainsBackup(robot.names.controller).path.unlink(missing_ok=True)
    gc.freeze()
    with robot.node:
        while not stop:
            robot.step()
        # A real robot outlasts the study, so the others may still restore its gains.
        ending = time.monotonic() + 1 + config.heartbeat_timeout
        while time.monotonic() < ending:
            robot.step()
