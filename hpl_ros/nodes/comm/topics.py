"""Every topic: its name, its message and its quality of service. Names are in the namespace."""

from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from rclpy.qos import DurabilityPolicy, QoSProfile

from hpl_ros.nodes.comm.codecs import (
    GainsCodec,
    JointsCodec,
    JoyCodec,
    RecordCodec,
    SamplesCodec,
    TextCodec,
)
from hpl_ros.study.messages import (
    Command,
    JudgmentRecord,
    PairRecord,
    Progress,
    Request,
    TaskRecord,
)

T = TypeVar("T")


class Codec(Protocol[T]):
    """Translates between a value and a standard message. `decode` raises InvalidInput."""

    message: Any

    def encode(self, value: T) -> Any: ...

    def decode(self, message: Any) -> T: ...


@dataclass(frozen=True)
class Topic(Generic[T]):
    name: str
    codec: Codec[T]
    qos: Any
    # The subscriber's quality of service, if it differs from the publisher's.
    reader_qos: Any = None


def latched(depth: int = 1) -> Any:
    """Current state, which a node that starts late or restarts is given at once."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def queued() -> Any:
    return QoSProfile(depth=50)


# What is sent only once needs room in a busy reader, or a later message would push it out.
DEEP_QUEUE = latched(50)

# From the proposer to the performer, and back.
GAINS = Topic("gains", GainsCodec(), latched(10), DEEP_QUEUE)
REQUEST = Topic("request", RecordCodec(Request), latched(), DEEP_QUEUE)
PERFORMANCE = Topic("performance", SamplesCodec(), latched(2), DEEP_QUEUE)
RAW_SAMPLES = Topic("performance/raw", SamplesCodec(), latched(2), DEEP_QUEUE)

# From the proposer to the judges.
TASK = Topic("task", RecordCodec(TaskRecord), latched())
PROGRESS = Topic("progress", RecordCodec(Progress), latched())
PAIR = Topic("pair", RecordCodec(PairRecord), latched(), DEEP_QUEUE)
PAIR_SAMPLES = Topic("pair/performances", SamplesCodec(), latched(4), DEEP_QUEUE)
REVIEW = Topic("review", RecordCodec(PairRecord), queued())
REVIEW_SAMPLES = Topic("review/performances", SamplesCodec(), queued())

# From the judges.
JUDGMENT = Topic("judgment", RecordCodec(JudgmentRecord), queued())
COMMAND = Topic("command", RecordCodec(Command), queued())

# From an operator's gamepad to their panel.
JOY = Topic("joy", JoyCodec(), queued())

# For RViz.
JOINT_STATES = Topic("joint_states", JointsCodec(), queued())
ROBOT_DESCRIPTION = Topic("robot_description", TextCodec(), latched())
