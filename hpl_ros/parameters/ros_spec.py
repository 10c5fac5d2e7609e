"""The schema of `trial.ros`: a trial on running nodes. docs/ros-trial.md describes every key."""

from typing import Any, Literal

from hpl_ros.common.schema import Field, Schema, root_validator, validator

ROS_NAME = r"^(/[A-Za-z_][A-Za-z0-9_]*){1,20}\Z"
MOST_STEPS = 50
STEP_KINDS = ("service", "action", "topic", "cancel", "until", "wait")
# The keys that each kind of step may have, beside its own.
_STEP_KEYS = {
    "service": {"type", "message"},
    "action": {"type", "message"},
    "topic": {"type", "message"},
    "until": {"field", "equals"},
}
_TYPE_FOLDERS = {"service": "srv", "action": "action", "topic": "msg"}


class StepSpec(Schema):
    """One call, message or wait. The next step begins when this one has ended."""

    service: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    action: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    topic: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    cancel: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    until: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    wait: float | None = Field(default=None, gt=0, le=3600)
    type: str | None = Field(default=None, regex=r"^[a-z]\w*/(msg|srv|action)/[A-Z]\w*\Z")
    message: Any = None
    field: str = "data"
    equals: Any = True

    @property
    def kind(self) -> str:
        return next(kind for kind in STEP_KINDS if getattr(self, kind) is not None)

    @property
    def name(self) -> str:
        """The name of its service, action or topic."""
        return "" if self.wait else str(getattr(self, self.kind))

    @root_validator(pre=True)
    def _one_kind(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = {key for key, value in values.items() if value is not None}
        kinds = given.intersection(STEP_KINDS)
        if len(kinds) != 1:
            raise ValueError(f"give a step exactly one of: {', '.join(STEP_KINDS)}")
        kind = kinds.pop()
        for key in sorted(given - _STEP_KEYS.get(kind, set()) - {kind}):
            if values[key] != cls.__fields__[key].default:
                raise ValueError(f"a '{kind}' step has no '{key}'. Remove it")
        if "type" in given and f"/{_TYPE_FOLDERS[kind]}/" not in str(values["type"]):
            raise ValueError(f"the type of a {kind} is written PACKAGE/{_TYPE_FOLDERS[kind]}/NAME")
        return values


class PlanSpec(Schema):
    """The path that a mobile robot should follow. A run that leaves it by `within` m is aborted.

    `relative` points are measured from where the robot is when each run begins, x forwards.
    """

    topic: str | None = Field(default=None, regex=ROS_NAME, max_length=200)
    points: list[tuple[float, float]] | None = Field(default=None, min_items=2, max_items=10_000)
    frame: str = "odom"
    relative: bool = False
    within: float = Field(default=0.5, gt=0)

    @root_validator(skip_on_failure=True)
    def _one_source(cls, values: dict[str, Any]) -> dict[str, Any]:
        if (values["topic"] is None) == (values["points"] is None):
            raise ValueError("give either a 'topic' or 'points'")
        if values["relative"] and values["topic"]:
            raise ValueError("only 'points' can be 'relative'")
        if values["points"] and len(set(values["points"])) < 2:
            raise ValueError("the points are all the same. Give a path with some length")
        return values


class RosTrialSpec(Schema):
    """`simulation` says that no real robot moves, so that runs which nobody judges are allowed."""

    simulation: bool = False
    use_sim_time: bool = False
    reconfigure: list[StepSpec] | Literal["lifecycle"] | None = None
    reset: list[StepSpec] | Literal["manual"] = "manual"
    run: list[StepSpec] = Field(min_items=1, max_items=MOST_STEPS)
    stop: list[StepSpec] = Field(min_items=1, max_items=MOST_STEPS)
    plan: PlanSpec | None = None
    stale: float = Field(default=0.5, gt=0, le=60)
    reach: float | None = Field(default=None, gt=0, le=1)
    camera: str | None = Field(default=None, regex=ROS_NAME, max_length=200)

    @validator("run")
    def _takes_time(cls, steps: list[StepSpec]) -> list[StepSpec]:
        if steps[-1].kind in ("topic", "cancel"):
            raise ValueError("the run would end at once. Add a last step, such as '{wait: 5}'")
        return steps

    @validator("stop")
    def _acts_at_once(cls, steps: list[StepSpec]) -> list[StepSpec]:
        if steps[0].wait or any(step.kind in ("action", "until") for step in steps):
            raise ValueError(
                "a stop must act at once. Begin with 'service', 'topic' or 'cancel', and use only "
                "those and 'wait'"
            )
        return steps
