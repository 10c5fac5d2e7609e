"""The `hardware` section of a task file. docs/hardware-reference.md describes every key."""

from typing import Literal

from hpl_ros.common.schema import Field, Schema

ROS_NAME = r"^(/[A-Za-z_][A-Za-z0-9_]*){1,10}\Z"


class HomingSpec(Schema):
    """The way back from a manoeuvre's end to its start: straight lines in joint space."""

    speed: float | dict[str, float]
    via: list[dict[str, float]] = Field(default_factory=list, max_items=20)


class SettleSpec(Schema):
    """Settled is staying `near` the pose, and moving less than `still`, for `time`."""

    near: float | dict[str, float] = 0.05
    still: float | dict[str, float] = 0.005
    time: float = Field(default=0.3, gt=0, le=10)
    timeout: float = Field(default=15, gt=0, le=600)


class RehearsalSpec(Schema):
    """How `sim_robot` behaves. None of it applies to hardware."""

    delay: float = Field(default=0.002, ge=0, le=0.25)
    slack: float = Field(default=0, ge=0, le=10)
    speed: float = Field(default=1, ge=0.05, le=10)


class ImuSpec(Schema):
    """A balancer's sensor_msgs/Imu. With no `link`, the messages' frame_id names it."""

    topic: str = Field(default="/imu/data", regex=ROS_NAME, max_length=200)
    link: str | None = Field(default=None, max_length=200)
    orientation: bool = True


class HardwareSpec(Schema):
    """How a live robot is reached, and how it is kept safe. Each route checks its own keys."""

    route: str = Field(max_length=40)
    interface: Literal["effort", "position"] = "effort"
    controller: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    joint_states: str = Field(default="/joint_states", regex=ROS_NAME, max_length=200)
    imu: ImuSpec = ImuSpec()
    camera: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    gravity: Literal["robot", "hpl", "nobody"]
    safe_action: Literal["zero", "damp", "brake", "hold"]
    brake_service: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    backstop: str | None = Field(default=None, min_length=10, max_length=500)
    reset: Literal["home", "manual"] = "home"
    capture: float | dict[str, float] = 0.05
    capture_speed: float | dict[str, float] = 0.2
    homing: HomingSpec
    settle: SettleSpec = SettleSpec()
    pushes: bool = False
    reach: float = Field(default=0.5, gt=0, le=10)
    blend: float = Field(default=0.5, ge=0.1, le=10)
    effort_rate: float | dict[str, float] = Field(default_factory=dict)
    saturation: float = Field(default=0.25, ge=0, le=10)
    following: float | dict[str, float] = 0.2
    stale: float | None = Field(default=None, gt=0, le=5)
    rehearsal: RehearsalSpec = RehearsalSpec()
