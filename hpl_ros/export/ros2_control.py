"""Per-joint gains for ros2_control's joint_trajectory_controller and pid_controller.

Both read `gains.<joint>.p`, `.i` and `.d`, and command p e + i integral(e) + d de/dt, where
e = q_ref - q. Keys are written flat, since rcl's parser loses its place after a nested key that
has a dot in it.
"""

from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np

from hpl_ros.common.ros_parameters import ANY_NODE, write_parameters
from hpl_ros.errors import InvalidInput
from hpl_ros.export.gains_file import FEEDFORWARD, GainsFile
from hpl_ros.export.result import task_of
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.study.archive import Archive

# Round-off from a Riccati solver, as a share of the largest gain of the row.
NEGLIGIBLE = 1e-9
# rcl merges all sections of one name where the first stands, and later sections win. So /** loses
# to a robot's file that has /** and then the controller's name. /**/* also matches every node, and
# comes last because it is new. The spawner and `ros2 param load` understand only /**.
UNKNOWN_CONTROLLER = (ANY_NODE, "/**/*")
# Humble takes an i_clamp of 0 for no integral at all, so "no clamp" needs a number.
NO_CLAMP = 1e12


def joint_gains(body: RobotModel, file: GainsFile) -> list[float]:
    """Return each actuated joint's p, then each d, and then each i if there are integrals.

    Raises:
        InvalidInput: they would not be the controller that was judged.
    """
    if body.inputs != body.joints:
        raise InvalidInput("ros2_control's gains belong to joints, and this plant is matrices.")
    if file.measured:
        raise InvalidInput("ros2_control's PID has no observer, and these gains need theirs.")
    gains, cross, own = file.matrix, np.abs(file.matrix), []
    for ending in ("", "_velocity", "_integral")[: 2 + bool(file.integrated)]:
        for row, joint in enumerate(body.actuators):
            is_own = np.array(file.states) == joint + ending
            own.append(float(gains[row, is_own].sum()))
            cross[row, is_own] = 0
    dropped = cross > NEGLIGIBLE * np.abs(gains).max(axis=1, keepdims=True)
    if dropped.any():
        row, column = divmod(int(cross.argmax()), cross.shape[1])
        raise InvalidInput(
            f"ros2_control has one p, i and d for each joint, which would drop {dropped.sum()} "
            f"cross terms of K, such as {gains[row, column]:.3g} from {file.states[column]} to "
            f"{body.actuators[row]}. For per-joint gains, tune with space:=pd on a task that "
            "starts from gains.pd, or with space:=pid from gains.pid."
        )
    if file.timing:
        raise InvalidInput("ros2_control's gains would drop the timing, which is what was tuned.")
    return own


def write_joint_gains(path: Path, archive: Archive, file: GainsFile) -> None:
    """Write the gains, and the effort limits under which they were judged."""
    body = task_of(archive).body
    gains = joint_gains(body, file)
    parameters = _parameters(body, gains) | _antiwindup(file)
    for joint, limit in zip(body.actuators, file.effort_limits, strict=True):
        if limit:
            parameters[f"gains.{joint}.u_clamp_max"] = limit
            parameters[f"gains.{joint}.u_clamp_min"] = -limit
    units = ", ".join(
        f"{effort or 'command'} per {body.state_units[joint]}"
        for effort, joint in zip(file.effort_units, body.driven, strict=True)
    )
    smoothing = f"low-passed at {file.velocity_filter:g} Hz" if file.velocity_filter else "raw"
    integral = " + i integral(q_ref - q)" * bool(file.integrated)
    supply = "The robot cancels its own gravity. " * file.gravity_compensation
    comment = f"""\
Gains from hpl_ros ({file.role}), for joint_trajectory_controller or pid_controller.
{fill(file.verdict, 96)}
{_how_to_load(body, gains)}
Law:          u = u_ff + p (q_ref - q){integral} + d (v_ref - v), on an EFFORT command interface
Units of p:   {units}, in the order below; d is per unit of speed
Sample time:  {file.sample_time:g} s, so set update_rate to {1 / file.sample_time:g}
Velocity:     {file.velocity}, {smoothing}
Feed-forward: u_ff was {FEEDFORWARD[file.feedforward]}.
              {supply}These gains do not supply it.
Limits:       u_clamp is the task's effort limit, and replaces the controller's own.
              Humble has no u_clamp, so there the hardware must keep to these limits."""
    if file.integrated:
        comment += f"""
Anti-windup:  '{file.antiwindup}', with the integral term kept within i_clamp. Humble's trajectory
              controller clamps only that term's effect, so it recovers later from the clamp."""
    write_parameters(path, comment, parameters, _sections(archive))


def write_joint_rollback(path: Path, archive: Archive, start: GainsFile) -> None:
    """Write the gains that the real controller had, or else those that the study started from."""
    body, history = task_of(archive).body, archive.history
    # A rehearsal's controller is simulated, so its gains say nothing about the robot's.
    if history.settings["robot"] == "hardware" and history.robot.original_gains:
        gains, clamps = history.robot.original_gains, {}
        source = "the gains that the robot's controller had before it was armed"
    else:
        gains, clamps = joint_gains(body, start), _antiwindup(start)
        source = "the task's starting gains. The robot's own are not known, and may differ"
    comment = f"Rollback from hpl_ros: {source}.\n{_how_to_load(body, gains)}"
    if not all(gains[: len(body.actuators)]):
        comment += "\nWARNING: a joint whose p is 0 does not hold its position."
    write_parameters(path, comment, _parameters(body, gains) | clamps, _sections(archive))


def _how_to_load(body: RobotModel, gains: list[float]) -> str:
    has_i = len(gains) > 2 * len(body.actuators)
    return "Load it AFTER the robot's own parameter file." + " It leaves each i as it is." * (
        not has_i
    )


def _parameters(body: RobotModel, gains: list[float]) -> dict[str, Any]:
    return {
        f"gains.{joint}.{term}": float(gain)
        for i, joint in enumerate(body.actuators)
        for term, gain in zip("pdi", gains[i :: len(body.actuators)], strict=False)
    }


def _antiwindup(file: GainsFile) -> dict[str, Any]:
    """Each release reads the keys that it knows: Humble `i_clamp`, and later ones the pair."""
    parameters: dict[str, Any] = {}
    limits = zip(file.actuators, file.integral_limits, file.tracking_times, strict=False)
    for joint, limit, tracking_time in limits:
        clamp = limit or NO_CLAMP
        keys: dict[str, Any] = {"i_clamp": clamp, "i_clamp_max": clamp, "i_clamp_min": -clamp}
        # Releases after Jazzy refuse the name `legacy`.
        if file.antiwindup != "legacy":
            keys["antiwindup_strategy"] = file.antiwindup
        if tracking_time:
            keys["tracking_time_constant"] = tracking_time
        parameters |= {f"gains.{joint}.{key}": value for key, value in keys.items()}
    return parameters


def _sections(archive: Archive) -> tuple[str, ...]:
    """Return the trajectory controller that the study armed, or else patterns for any node."""
    for hardware in archive.history.robot.armings[-1:]:
        if hardware["route"] == "trajectory" and hardware["controller"]:
            return (hardware["controller"],)
    return UNKNOWN_CONTROLLER
