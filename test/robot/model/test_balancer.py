"""A two-wheeled balancer's rolling model."""

from pathlib import Path

import numpy as np
import pybullet
import pybullet_data
import pytest
from click.testing import CliRunner
from pybullet_utils.bullet_client import BulletClient

from hpl_ros import Task
from hpl_ros.cli.group import hpl
from hpl_ros.common.files import shipped
from hpl_ros.errors import InvalidInput
from hpl_ros.export.controller_package import write_package
from hpl_ros.judging.scenes import make_scene

URDF = shipped("urdf") / "balancer.urdf"
RADIUS = 0.05
HALF_TRACK = 0.095


@pytest.fixture(scope="module")
def balancer():
    return Task.load("balancer")


def on_real_wheels(task, gains, urdf=URDF, signs=(1, 1), half_track=HALF_TRACK, height=RADIUS):
    """Return the states and the last place of the floating URDF, on a floor with friction."""
    world, plan, radius = BulletClient(pybullet.DIRECT), task.plan(), task.spec.robot.wheel_radius
    world.setGravity(0, 0, -9.81)
    world.setTimeStep(task.body.dt / 4)
    world.loadURDF(str(Path(pybullet_data.getDataPath(), "plane.urdf")))
    tilt = world.getQuaternionFromEuler([0, plan.initial[1], 0])
    flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
    robot = world.loadURDF(str(urdf), [0, 0, height], tilt, flags=flags)
    names = [world.getJointInfo(robot, i)[1].decode() for i in range(world.getNumJoints(robot))]
    wheels = [names.index(name) for name in task.spec.robot.wheels]
    world.changeDynamics(robot, -1, linearDamping=0, angularDamping=0)
    for wheel in wheels:
        world.changeDynamics(robot, wheel, lateralFriction=1)
    world.setJointMotorControlArray(robot, wheels, pybullet.VELOCITY_CONTROL, forces=[0, 0])
    odometry = radius / 2 * np.array([[1, 1], [-1 / half_track, 1 / half_track]]) * signs
    states = []
    for reference, feedforward in zip(plan.reference, plan.feedforward, strict=True):
        place, turn = world.getBasePositionAndOrientation(robot)
        rates = world.getBaseVelocity(robot)[1] @ np.reshape(
            world.getMatrixFromQuaternion(turn), (3, 3)
        )
        travel, yaw = odometry @ [each[:2] for each in world.getJointStates(robot, wheels)]
        pitch = [world.getEulerFromQuaternion(turn)[1], rates[1]]
        states.append(np.column_stack([travel, pitch, yaw]).ravel())
        command, most = feedforward - gains @ (states[-1] - reference), task.body.limits.effort
        torques = odometry.T @ np.clip(command, -most, most)
        for _ in range(4):
            world.setJointMotorControlArray(robot, wheels, pybullet.TORQUE_CONTROL, forces=torques)
            world.stepSimulation()
    world.disconnect()
    return np.array(states), place


def test_the_equations_are_the_textbook_ones_at_any_heading(balancer):
    """A wheeled inverted pendulum's, worked by hand, with the axle at x = travel + r pitch."""
    pitch, speed, rate, turn = 0.3, 0.7, -0.4, 1.5
    mass, moment = 1.1, 0.8 * 0.07 + 0.3 * 0.22
    high = 0.8 * 0.07**2 + 0.3 * 0.22**2
    roll, nod, spin = 0.00484 + high, 0.0035 + high, 0.00206
    sin, cos, ahead = np.sin(pitch), np.cos(pitch), speed + RADIUS * rate
    force = -moment * sin * (rate**2 + turn**2)
    torque = -moment * 9.81 * sin - (roll - spin) * sin * cos * turn**2
    yaw = moment * sin * ahead * turn + 2 * (roll - spin) * sin * cos * rate * turn
    world, pose = balancer.body.dynamics.world, np.array([3.0, pitch, 2.0])
    found = world.inverse_dynamics(pose, np.array([speed, rate, turn]), np.zeros(3))
    assert found == pytest.approx([force, torque + RADIUS * force, yaw], rel=1e-4)
    rolling = mass + 2 * (0.08 + 0.00011 / RADIUS**2)
    assert np.diag(world.mass_matrix(pose))[:2] == pytest.approx(
        [rolling, nod + 2 * moment * cos * RADIUS + rolling * RADIUS**2], rel=1e-4
    )


def test_it_moves_and_is_drawn_as_the_floating_urdf_does_on_real_wheels(edited, tmp_path):
    moves = [
        {"at": 0.3, "over": 1, "to": {"yaw": 1.2}},
        {"at": 1, "over": 1.5, "to": {"travel": 0.5}},
    ]
    task = edited(
        "balancer", manoeuvre={"pushes": [], "moves": moves}, simulation={"mass_scale": 1}
    )
    # A wide tyre scrubs in a turn, which the model leaves out.
    (tmp_path / "thin.urdf").write_text(URDF.read_text().replace('"0.025"', '"0.002"'))
    real, place = on_real_wheels(task, task.start_gains, tmp_path / "thin.urdf")
    run, scene = task.perform(task.start_gains), make_scene(task.record())
    assert np.abs(real - run.state)[:, :3].max(axis=0) == pytest.approx([0, 0, 0], abs=0.015)
    skeleton = scene.shapes.skeleton
    frames = skeleton.frames(scene.drawn(run).pose[-1])
    assert frames[skeleton.links.index("chassis"), :2, 3] == pytest.approx(place[:2], abs=0.03)


def test_no_command_within_the_limits_passes_a_wheels_limit(balancer):
    force, torque = balancer.body.limits.effort
    assert RADIUS / 2 * (force + torque / HALF_TRACK) == pytest.approx(0.5)


def drafted(tmp_path, text, *options):
    (tmp_path / "robot.urdf").write_text(text)
    words = ["init", str(tmp_path / "robot.urdf"), "-o", str(tmp_path / "task.yaml"), *options]
    CliRunner().invoke(hpl, words, catch_exceptions=False)
    return Task.load(tmp_path / "task.yaml")


def test_init_finds_the_wheels_under_a_floating_joint_whichever_way_they_turn(tmp_path):
    floating = """<link name="world"/><joint name="free" type="floating">
        <parent link="world"/><child link="chassis"/></joint></robot>"""
    text = URDF.read_text().replace('<axis xyz="0 1 0"/>', '<axis xyz="0 -1 0"/>', 1)
    task = drafted(tmp_path, text.replace("</robot>", floating), "--rotor", "0.0001")
    assert task.body.joints == ["travel", "pitch", "yaw"]
    assert task.spec.robot.wheels == ("left_wheel", "right_wheel")
    assert task.body.drive.inertia[0] == pytest.approx(2 * 0.0001 / RADIUS**2)
    (tmp_path / "plain.urdf").write_text(text)
    real, _ = on_real_wheels(task, task.start_gains, tmp_path / "plain.urdf", (-1, 1))
    assert real[-1] == pytest.approx(task.plan().reference[-1], abs=0.05)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("battery", "caster", "floating-base robot"),
        ('<cylinder radius="0.05" length="0.025"/>', '<mesh filename="w.stl"/>', "--wheel-radius"),
    ],
)
def test_init_refuses_a_caster_and_wheels_of_unknown_size(tmp_path, old, new, said):
    with pytest.raises(InvalidInput, match=said):
        drafted(tmp_path, URDF.read_text().replace(old, new))


def test_the_controller_package_is_refused_since_it_reads_no_imu(balancer, tmp_path):
    with pytest.raises(InvalidInput, match="needs an IMU"):
        write_package(tmp_path / "package", balancer)
    assert not (tmp_path / "package").exists()
