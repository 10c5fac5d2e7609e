"""Every name through which a robot is reached, and those that only a live study has."""

from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.nodes.comm.codecs import RecordCodec, TextCodec
from hpl_ros.nodes.comm.topics import Topic, latched
from hpl_ros.nodes.hardware.robot_codecs import (
    GoalsCodec,
    ImuCodec,
    JointStateCodec,
    LifecycleCodec,
    codec_for,
)
from hpl_ros.study.messages import Live


def newest(depth: int = 1) -> Any:
    """Never latched, so nothing old can reach a robot. It suits any subscriber's reliability."""
    return QoSProfile(depth=depth)


def best_effort(depth: int = 1) -> Any:
    """It suits any publisher's reliability, and never makes one wait."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


# In the study's namespace. A heartbeat is the name of the arming that its sender confirms, or "".
LIVE = Topic("live", RecordCodec(Live), newest())
WATCHDOG_BEAT = Topic("heartbeat/watchdog", TextCodec(), best_effort())
PROPOSER_BEAT = Topic("heartbeat/proposer", TextCodec(), best_effort())
# A panel's heartbeat is a name of its own.
PANEL_BEAT = Topic("heartbeat/panel", TextCodec(), best_effort(10))
ARM = "arm"
STOP = "stop"


class RobotTopics:
    """The robot's names. A rehearsal's are in the study's namespace, whatever the task says.

    Attributes:
        controller, manager: the names of those nodes.
        imu: None unless the robot is a balancer.
        feedback, goals: None if the route has no such topic.
    """

    def __init__(self, config: HardwareConfig, namespace: str) -> None:
        spec, route, own = config.spec, config.route, f"{namespace}/rehearsal"
        self.controller, states, self.brake = (
            (f"{own}/controller", f"{own}/joint_states", f"{own}/brake")
            if config.rehearsal
            else (str(spec.controller), spec.joint_states, str(spec.brake_service))
        )
        self.manager = f"{self.controller.rpartition('/')[0]}/controller_manager"
        self.lifecycle = Topic(
            f"{own * config.rehearsal}/diagnostics", LifecycleCodec(), best_effort(50)
        )
        # Two, since another publisher's joints may come in the same instant.
        self.states = Topic(states, JointStateCodec(), best_effort(2))
        imu = f"{own}/imu" if config.rehearsal else spec.imu.topic
        self.imu = Topic(imu, ImuCodec(), best_effort(2)) if config.balancer else None
        # Named after the controller, so that performers in other namespaces hear it too.
        self.performer_beat = Topic(f"{self.controller}/hpl_heartbeat", TextCodec(), best_effort(2))

        def topic(name: str, kind: type, qos: Any) -> Topic[Any] | None:
            codec = codec_for(kind, config.body.joints)
            return Topic(f"{self.controller}/{name}", codec, qos) if codec else None

        commands = topic(*route.command_topic, newest())
        assert commands is not None
        self.commands = commands
        self.feedback = (
            topic(*route.feedback_topic, best_effort()) if route.feedback_topic else None
        )
        goals = f"{self.controller}/{route.goal_topic}"
        self.goals = Topic(goals, GoalsCodec(), latched()) if route.goal_topic else None

    @property
    def controller_name(self) -> str:
        """As its manager knows it."""
        return self.controller.rpartition("/")[2]
