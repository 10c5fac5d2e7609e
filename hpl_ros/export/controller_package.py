"""The ros2_control package that runs the C step in a robot's real-time loop."""

from pathlib import Path
from shutil import copyfile, copytree
from tempfile import TemporaryDirectory

from hpl_ros.common.ros_parameters import write_parameters
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.config import stale_time
from hpl_ros.hardware.routes.gains import GainsRoute
from hpl_ros.hardware.setpoint_message import TIMEOUT_MARGIN
from hpl_ros.robot.task import Task

TEMPLATES = Path(__file__).with_name("templates")
PACKAGE = "hpl_gains_controller"
DEFAULT_NAME = "/gains_controller"


def write_package(folder: Path, task: Task, force: bool = False) -> None:
    """Write the package, with parameter files for a task. Its code is the same for any robot.

    Raises:
        InvalidInput: a file with other content is in the way. Then nothing is written.
    """
    with TemporaryDirectory() as name:
        stage = copytree(TEMPLATES / "controller", Path(name) / PACKAGE, copy_function=copyfile)
        copyfile(TEMPLATES / "hpl_step.h", stage / "src" / "hpl_step.h")
        _write_configuration(stage / "config", task)
        sources = (path for path in sorted(stage.rglob("*")) if path.is_file())
        files = {folder / path.relative_to(stage): path.read_bytes() for path in sources}
    for path, content in files.items():
        for blocked in (each for each in path.parents if each.is_file()):
            raise InvalidInput(f"{blocked} is a file. Move it, or give another --output.")
        if path.exists() and not (path.is_file() and (force or path.read_bytes() == content)):
            raise InvalidInput(
                f"{path} is there already, and differs, so nothing was written. "
                "Give a new folder as --output, or replace the package's files with --force."
            )
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _write_configuration(folder: Path, task: Task) -> None:
    if not task.urdf:
        raise InvalidInput(
            f"The controller works on joints, and the task '{task.name}' has no robot.urdf. "
            "For a plant given as matrices, use gains.h from `hpl export`."
        )
    if task.spec.robot.wheels:
        raise InvalidInput(
            f"The controller reads only joints, and the balancer '{task.name}' needs an IMU. "
            "Use gains.h from `hpl export` in a controller of your own."
        )
    body, hardware = task.body, task.spec.hardware
    action = hardware.safe_action if hardware else "zero"
    on_route = hardware and hardware.route == "gains"
    node = (hardware.controller if hardware and on_route else None) or DEFAULT_NAME
    shared = {
        "update_rate": round(1 / body.dt),
        "safe_action": action if action in GainsRoute.safe_actions else "zero",
    }
    reads_velocity = max(task.structure.measured) >= len(body.joints)
    tuning = shared | {
        "joints": body.actuators,
        "states": body.joints,
        "state_interfaces": ["position"]
        + ["velocity"] * (reads_velocity and not body.sensors.differenced),
        "timeout": round(stale_time(task) + TIMEOUT_MARGIN, 6),
    }
    # These two go together, so the file holds the pose at which the efforts are right.
    plan = task.plan()
    rest = task.manoeuvre.trajectory.start, plan.feedforward[0] - plan.carried[0]
    weighs = task.spec.gains.feedforward != "none" and not body.compensates
    standalone = shared | {"holding_effort": (rest[1] + 0.0).tolist()} if weighs else shared
    if weighs or len(body.actuators) < len(body.joints):
        standalone = standalone | {"pose": rest[0].tolist()}
    declare = (
        f"Under controller_manager, also declare:\n  {node.rpartition('/')[2]}:\n"
        f"    type: {PACKAGE}/GainsController"
    )
    folder.mkdir()
    comment = f"For tuning, with 'route: gains' and 'controller: {node}' in the task.\n{declare}"
    write_parameters(folder / "tuning.yaml", comment, tuning, (node,))
    comment = (
        "For running a result: load this, and gains.yaml from `hpl export`.\n"
        "If it has a `pose`, the controller commands zero until the robot is put near that.\n"
    )
    write_parameters(folder / "standalone.yaml", comment + declare, standalone, (node,))
