"""The joint states in a ROS 2 or ROS 1 bag."""

from collections.abc import Iterator
from pathlib import Path

from hpl_ros.common.bags import opened_bag
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.robot.recording.samples import JointSample

JOINT_STATE = "sensor_msgs/msg/JointState"
DEFAULT_TOPIC = "/joint_states"


def read_bag(path: Path, topic: str | None) -> Iterator[JointSample]:
    """Yield a topic's messages: by default those of /joint_states, or of the only such topic."""
    with opened_bag(path) as bag:
        found = [each for each in bag.connections if each.msgtype == JOINT_STATE]
        topic = _chosen(sorted({each.topic for each in found}), topic, path)
        for _, received, data in bag.messages([each for each in found if each.topic == topic]):
            message = bag.deserialize(data, JOINT_STATE)
            stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            values = (message.position, message.velocity, message.effort)
            yield JointSample(stamp or received, message.name, values)


def _chosen(topics: list[str], topic: str | None, path: Path) -> str:
    if not topics:
        raise InvalidInput(f"{path} has no {JOINT_STATE} topic. Record {DEFAULT_TOPIC}.")
    name = f"/{topic.lstrip('/')}" if topic else topics[0] if len(topics) == 1 else DEFAULT_TOPIC
    if name not in topics:
        raise InvalidInput(f"{path} has no {name}. Set recording.topic. {choices(name, topics)}")
    return name
