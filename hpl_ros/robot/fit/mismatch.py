"""Whether a live robot and its model have parted ways."""

from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.performance import Performance
from hpl_ros.problem import Mismatch
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.control.state_feedback import wrapped
from hpl_ros.robot.model.dynamics import RigidBodyDynamics
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.simulation.backends import BulletPhysics
from hpl_ros.robot.task import Task
from hpl_ros.trial import Trial

OPENING = "The robot does not move as its model does:"
# A joint is far from its simulation if the RMS gap exceeds both of these, and its sensor's noise.
ERROR_SHARE = 0.5  # of its simulated RMS tracking error
LEAST_GAP = 0.005  # rad or m
# So is an actuator, if the gap of its smoothed effort exceeds these shares of its size and noise.
EFFORT_SHARE = 0.25
NOISE_SHARE = 0.15
EFFORT_SMOOTHING = 0.05  # seconds
# A robot gets its reference a little early or late, which is no fault of the model.
LONGEST_SHIFT = 0.06  # seconds


def mismatch(task: Task, trial: Trial[ControllerParams], run: Performance) -> Mismatch | None:
    """Compare a measured performance with the model's. Name the joint that is far off."""
    hardware, body, controller = task.spec.hardware, task.body, trial.parameters
    # A robot that takes positions follows them by a law of its own, which the model does not have.
    takes_positions = hardware and hardware.interface == "position"
    if run.aborted or takes_positions or not isinstance(body.dynamics, RigidBodyDynamics):
        return None
    # A live robot begins where it has settled, which without integral action is a little off.
    plan = replace(task.plan(controller.timing, trial.scenario), initial=run.state[0])
    physics = BulletPhysics(body.dynamics, body.drive.friction)
    model = task.run(controller.gains, plan, body, physics, stream(trial.seed, "sensors"))
    text = _position_gap(body, run, model) or _effort_gap(body, run, model)
    return Mismatch(text, is_fittable(task)) if text else None


def is_fittable(task: Task) -> bool:
    """Return whether the robot has a URDF and a fixed base."""
    return bool(task.urdf) and not task.spec.robot.wheels


def _position_gap(body: RobotModel, run: Performance, model: Performance) -> str | None:
    joints = len(body.joints)
    error = _rms(np.where(body.continuous, wrapped(model.error), model.error)[:, :joints])
    noise = 3 * body.sensors.noise[:joints] + body.sensors.resolution
    allowed = np.maximum(ERROR_SHARE * error, LEAST_GAP) + noise
    gap = _gap(run.state[:, :joints], model.state[:, :joints], allowed, body.dt)
    if gap[worst := int((gap / allowed).argmax())] <= allowed[worst]:
        return None
    unit = body.state_units[worst]
    return (
        f"{OPENING} '{body.joints[worst]}' was {gap[worst]:.2g} {unit} RMS from its simulation, "
        f"whose own error is {error[worst]:.2g} {unit}."
    )


def _effort_gap(body: RobotModel, run: Performance, model: Performance) -> str | None:
    """Feedback hides a wrong mass in the positions, but not in the commands."""
    from scipy.ndimage import gaussian_filter1d

    width = EFFORT_SMOOTHING / body.dt
    measured, simulated = (gaussian_filter1d(each.effort, width, axis=0) for each in (run, model))
    size, noise = _rms(simulated), _rms(model.effort - simulated)
    # By the smaller of the two, a model that is too heavy shows as soon as one that is too light.
    allowed = (
        EFFORT_SHARE * np.minimum(size, _rms(measured))
        + NOISE_SHARE * noise
        + 1e-3 * size.max()
        + 1e-12
    )
    gap = _gap(measured, simulated, allowed, body.dt)
    if gap[worst := int((gap / allowed).argmax())] <= allowed[worst]:
        return None
    return (
        f"{OPENING} the effort of '{body.actuators[worst]}' was {gap[worst]:.2g} RMS from its "
        f"simulation's, which is {size[worst]:.2g} RMS."
    )


def _gap(measured: Matrix, simulated: Matrix, allowed: Vector, dt: float) -> Vector:
    """Return each column's RMS difference, at the shift in time that suits the worst one best."""
    rows, most = np.arange(min(len(measured), len(simulated))), round(LONGEST_SHIFT / dt)
    shifted = (simulated.take(rows + k, axis=0, mode="clip") for k in range(-most, most + 1))
    return min((_rms(measured[rows] - each) for each in shifted), key=lambda g: (g / allowed).max())


def _rms(values: Matrix) -> Vector:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
