"""The settings of `ros2 launch`, `hpl launch` and `hpl tune`, declared once."""

import getpass
import re
from collections.abc import Iterable
from typing import Any, Literal

from hpl_ros.common.builtin_names import LEARNERS, LIVE_ROBOTS, ROBOTS, TASTES, SpaceName
from hpl_ros.common.plugins import is_plugin, locate_plugin
from hpl_ros.common.schema import Field, validator
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.judges.noise_model import JudgeNoise

MOST_JUDGMENTS = 1_000_000
LONGEST_NAME = 64


class Settings(JudgeNoise):
    """How a study is run. The failings that it inherits apply to the oracle."""

    task: str = Field(default="pendulum", description="a shipped task's name, or a task file")
    judge: Literal["panel", "oracle"] = Field(default="panel", description="panel or oracle")
    oracle: str = Field(
        default="quadratic", description=f"{', '.join(TASTES)}, or FILE.py:FUNCTION"
    )
    judgments: int = Field(
        default=30, ge=1, le=MOST_JUDGMENTS, description="the study's total budget of questions"
    )
    choices: int = Field(default=2, ge=2, le=4, description="performances in one question")
    reuse: int = Field(
        default=6,
        ge=0,
        description="for how many questions a slow run's recording may stand in for another run",
    )
    learner: str = Field(default="auto", description=f"{', '.join(LEARNERS)}, or FILE.py:CLASS")
    space: SpaceName | None = Field(
        default=None, description="qr, k, pd, pid or motion; the task file gives the default"
    )
    study: str | None = Field(
        default=None, description="the study's folder; an existing study resumes"
    )
    earlier: str | None = Field(
        default=None, alias="from", description="an earlier study to warm-start from"
    )
    robot: str = Field(default="sim", description=f"{', '.join(ROBOTS)}, or FILE.py:CLASS")
    gains: str | None = Field(default=None, description="an exported file to run, with no learning")
    seed: int = Field(default=0, ge=0, lt=2**32, description="the source of every random draw")
    operator: str | None = Field(
        default=None,
        min_length=1,
        max_length=LONGEST_NAME,
        description="the name stored with each judgment; your login, or 'oracle', by default",
    )
    namespace: str = Field(default="/hpl", description="the ROS namespace of every node and topic")
    use_sim_time: bool = Field(
        default=False, description="take ROS time from /clock, as under Gazebo"
    )

    @validator("oracle", "learner", "robot")
    def _shipped_or_a_file(cls, name: str, field: Any) -> str:
        if is_plugin(name):
            path, attribute = locate_plugin(name)
            return f"{path}:{attribute}"
        names = {"oracle": TASTES, "learner": LEARNERS, "robot": ROBOTS}[field.name]
        if name not in names:
            raise ValueError(f"it is neither shipped nor FILE.py:NAME. {choices(name, names)}")
        return name

    @validator("namespace")
    def _ros_name(cls, name: str) -> str:
        name = "/" + name.strip("/")
        if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", name) or len(name) > LONGEST_NAME:
            raise ValueError("use a short name of letters, digits and _, such as /hpl_2")
        return name

    @validator("learner")
    def _asks_about_enough(cls, name: str, values: dict[str, Any]) -> str:
        if values.get("choices", 2) > 2 and name not in ("auto", "taste"):
            raise ValueError("it asks only about pairs. Leave out choices:=, or use taste")
        return name

    def learner_for(self, dimension: int) -> str:
        """Return the name of the learner that searches this many dimensions."""
        # Imported here, so that `--help` loads no NumPy.
        from hpl_ros.learners.factory import chosen_learner

        return "taste" if self.choices > 2 else chosen_learner(self.learner, dimension)

    @property
    def judge_name(self) -> str:
        """The name under which this run's own judge answers."""
        try:
            return self.operator or ("oracle" if self.judge == "oracle" else getpass.getuser())
        except (KeyError, OSError):
            # A container's user often has a number and no name.
            return "operator"

    @property
    def live(self) -> bool:
        """Whether performances happen in real time, on a robot in another process."""
        return self.robot in LIVE_ROBOTS


def descriptions() -> dict[str, str]:
    """Return a line of help for each setting, the oracle's failings last."""
    fields = sorted(Settings.__fields__.values(), key=lambda f: f.name in JudgeNoise.__fields__)
    return {
        field.alias: ("the oracle's " if field.name in JudgeNoise.__fields__ else "")
        + field.field_info.description
        + ("" if field.default is None else f" (default: {field.default})")
        for field in fields
    }


def assignments(words: Iterable[str]) -> dict[str, str]:
    """Return `name:=value` words as a mapping."""
    given: dict[str, str] = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not (name and separator and value):
            raise InvalidInput(f"'{word}' is not a setting. Write name:=value, such as seed:=1.")
        if name in given:
            raise InvalidInput(f"The setting '{name}' is given twice. Remove one.")
        given[name] = value
    return given
