"""A live two-wheeled balancer: its IMU, its wheels, and what stops it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pybullet
import pybullet_data
import pytest
from pybullet_utils.bullet_client import BulletClient
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Imu

from hpl_ros.common.files import shipped
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.balancer.imu import ImuSample
from hpl_ros.hardware.joint_states import JointStateSample
from hpl_ros.hardware.link import Setpoint
from hpl_ros.nodes.hardware.robot_codecs import ImuCodec

URDF = (shipped("urdf") / "balancer.urdf").read_text()
WHEELS = ["left_wheel", "right_wheel"]
RAW = {"imu": {"orientation": False}}
# Half the rate and a short manoeuvre keep these tests quick.
QUICK = {
    "robot": {"rate": 125},
    "manoeuvre": {
        "duration": 2,
        "moves": [{"at": 0.1, "over": 1.5, "to": {"travel": 0.3, "yaw": 0.8}}],
        "pushes": [],
    },
}
HALF_TURN = np.array([-1, -1, 1])  # about the IMU's z axis, which is vertical


class FloatingRobot:
    """The whole URDF on a floor with friction. It shares nothing with the rolling model."""

    def __init__(self, urdf, dt, pitch):
        self.world, self.dt, self.time = BulletClient(pybullet.DIRECT), dt, 1.0
        world = self.world
        world.setGravity(0, 0, -9.81)
        world.setTimeStep(dt / 4)
        world.loadURDF(str(Path(pybullet_data.getDataPath(), "plane.urdf")))
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
        turn = world.getQuaternionFromEuler([0, pitch, 2.5])
        self.body = world.loadURDF(str(urdf), [0, 0, 0.05], turn, flags=flags)
        parts = [world.getJointInfo(self.body, i) for i in range(world.getNumJoints(self.body))]
        numbers = {part[12].decode(): part[0] for part in parts}
        self.wheels, self.imu = [numbers[name] for name in WHEELS], numbers["imu"]
        world.changeDynamics(self.body, -1, linearDamping=0, angularDamping=0)
        for wheel in self.wheels:
            world.changeDynamics(self.body, wheel, lateralFriction=1)
        world.setJointMotorControlArray(
            self.body, self.wheels, pybullet.VELOCITY_CONTROL, forces=[0, 0]
        )
        self.velocity, self.torques = np.zeros(3), [0, 0]

    def send(self, torques):
        self.torques = torques

    def step(self, gyroscope_bias):
        world = self.world
        for _ in range(4):
            world.setJointMotorControlArray(
                self.body, self.wheels, pybullet.TORQUE_CONTROL, forces=self.torques
            )
            world.stepSimulation()
        self.time += self.dt
        *_, turn, velocity, spin = world.getLinkState(self.body, self.imu, 1, 1)
        axes = np.reshape(world.getMatrixFromQuaternion(turn), (3, 3))
        force = (velocity - self.velocity) / self.dt + [0, 0, 9.81]
        self.velocity = np.array(velocity)
        rates = spin @ axes + gyroscope_bias
        angles, speeds, *_ = zip(*world.getJointStates(self.body, self.wheels), strict=True)
        return (
            ImuSample(self.time, self.time, "imu", np.array(turn), rates, force @ axes),
            JointStateSample(self.time, self.time, WHEELS, np.mod(angles, 2 * np.pi), speeds),
        )

    @property
    def pose(self):
        """The axle's place, the pitch and the heading."""
        place = np.mean([self.world.getLinkState(self.body, i)[0][:2] for i in self.wheels], axis=0)
        turn = self.world.getBasePositionAndOrientation(self.body)[1]
        return place, *self.world.getEulerFromQuaternion(turn)[1:]


@pytest.mark.parametrize(("orientation", "bias", "most"), [(True, 0, 0.002), (False, 0.02, 0.003)])
def test_the_floating_urdf_is_measured_and_driven_as_it_really_moves(
    make_config, tmp_path, orientation, bias, most
):
    """With a reversed wheel, wrapped encoders, and an IMU that is askew on all three axes."""
    text = URDF.replace('<axis xyz="0 1 0"/>', '<axis xyz="0 -1 0"/>', 1)
    text = text.replace("3.14159265 0 1.57079633", "2.1 -0.7 1.2").replace('"0.025"', '"0.002"')
    (urdf := tmp_path / "askew.urdf").write_text(text)
    hardware = {"imu": {"orientation": orientation}}
    config = make_config("balancer", robot={"urdf": str(urdf)}, hardware=hardware)
    robot, monitor = FloatingRobot(urdf, config.body.dt, 0.0), config.route.monitor_class(config)
    route, gains = config.route.connected(monitor, robot), config.task.start_gains
    plan, most_effort = config.task.plan(), config.body.limits.effort
    # A hand holds it until the filter has begun.
    start = robot.world.getBasePositionAndOrientation(robot.body)
    for _ in range(250):
        robot.world.resetBasePositionAndOrientation(robot.body, *start)
        list(map(monitor.take, robot.step(bias)))
    monitor.count_from(config.home)
    rolled, (last, _, heading), errors = 0.0, robot.pose, []
    for reference, feedforward in zip(plan.reference, plan.feedforward, strict=True):
        wanted = feedforward - gains @ (monitor.latest.state - reference)
        command = np.clip(wanted, -most_effort, most_effort)
        route.drive(Setpoint(gains, reference, feedforward, command, 0 * command))
        list(map(monitor.take, robot.step(bias)))
        assert monitor.doubt(robot.time) is None
        place, pitch, yaw = robot.pose
        rolled, last = rolled + (place - last) @ [np.cos(yaw), np.sin(yaw)], place
        true = [rolled - 0.05 * pitch, pitch, (yaw - heading + np.pi) % (2 * np.pi) - np.pi]
        errors.append(monitor.latest.position - true)
    robot.world.disconnect()
    assert (np.abs(errors).max(axis=0) < [0.002, most, 0.01]).all()
    assert true == pytest.approx([0.4, 0, 1], abs=0.02)


def stood_up(sim):
    """Arm it, and have the rehearsal's person do as they are asked."""
    sim.arm().until("waiting")
    sim.robot.attend()
    sim.until("homing", "disarmed")
    return sim


@pytest.mark.parametrize("hardware", [{}, RAW])
def test_it_performs_as_simulated_and_begins_anew_where_it_is_stood_up_after_a_fall(
    simulate, hardware
):
    sim = simulate("balancer", hardware=hardware, **QUICK)
    assert sim.errors() == ""
    run = stood_up(sim).perform()
    simulated = sim.config.task.perform(sim.config.task.start_gains)
    assert np.abs(run.state - simulated.state)[:, :3].max() < 0.02
    sim.submit()
    sim.until("performing")
    sim.wait(1.5)
    sim.supervisor.stop("a test")
    sim.wait(1.5)
    assert abs(sim.robot.state[1]) > 1
    assert sim.errors() == ""
    heading = sim.robot.state[2]
    stood_up(sim).until("holding")
    sim.wait(1)
    assert heading > 0.5
    assert sim.robot.state[1:3] == pytest.approx([0, heading], abs=0.03)
    assert sim.monitor.latest.position == pytest.approx([0, 0, 0], abs=0.03)


def imu_with(**changes):
    def corrupt(sim):
        def change(sample):
            return replace(sample, **{k: f(getattr(sample, k)) for k, f in changes.items()})

        sim.corrupt_imu = change

    return corrupt


def wheels_with(matrix):
    def corrupt(sim):
        sim.corrupt = lambda s: replace(
            s, position=matrix @ s.position, velocity=matrix @ s.velocity
        )

    return corrupt


def stuck_wheel(sim):
    angle = sim.status().samples[-1].position[1]
    sim.corrupt = lambda s: replace(s, position=[s.position[0], angle], velocity=[s.velocity[0], 0])


BACKWARDS = imu_with(
    orientation=lambda q: None if q is None else q[[1, 0, 3, 2]] * [1, -1, 1, -1],
    angular_velocity=lambda w: w * HALF_TURN,
    acceleration=lambda a: a * HALF_TURN,
)


@pytest.mark.parametrize(
    ("corrupt", "said"),
    [
        (lambda sim: setattr(sim, "corrupt_imu", lambda _: None), "hardware.imu.topic"),
        (imu_with(frame=lambda _: "imu_link"), "'imu_link', is no link of the body"),
        (imu_with(frame=lambda _: "left_wheel"), "is no link of the body"),
        (imu_with(frame=lambda _: "chassis"), "upside down"),
        (imu_with(acceleration=lambda a: a / 9.81), "must be 9.81"),
        (imu_with(orientation=lambda _: np.array([0, 0, 0, 1.0])), "which way is up"),
        (imu_with(orientation=lambda q: q * np.nan), "hardware.imu.orientation: false"),
        (
            imu_with(orientation=lambda _: None, acceleration=lambda a: np.add(a, [4, 0, 1])),
            "sideways",
        ),
        (imu_with(angular_velocity=lambda _: None), "must give its angular velocity"),
        (imu_with(stamp=lambda t: t + 1000), "same clock"),
    ],
)
def test_the_check_refuses_an_imu_that_is_wrong_at_rest(simulate, corrupt, said):
    sim = simulate("balancer", **QUICK)
    corrupt(sim)
    sim.wait(0.1)
    if "topic" in said:
        sim._imu.clear()
    assert said in sim.errors()


@pytest.mark.parametrize(
    ("hardware", "corrupt", "said"),
    [
        ({}, BACKWARDS, "way the IMU's link faces"),
        (RAW, BACKWARDS, "way the IMU's link faces"),
        (RAW, wheels_with(np.diag([1, -1])), "the sign of each"),
        ({}, wheels_with(np.eye(2)[::-1]), "which wheel is which"),
        ({}, imu_with(angular_velocity=np.degrees), "times the"),
        (RAW, imu_with(angular_velocity=lambda w: w * [-1, 1, 1]), "times the"),
    ],
)
def test_a_wrong_sign_is_found_by_hand_before_any_torque(simulate, hardware, corrupt, said):
    sim = simulate("balancer", hardware=hardware, **QUICK)
    corrupt(sim)
    sim.wait(0.2)
    stood_up(sim)
    assert said in sim.supervisor.reason
    assert sim.link.sent == []


def test_a_robot_that_is_only_held_upright_is_not_powered(simulate):
    sim = simulate("balancer", **QUICK).arm()
    sim.wait(2)
    assert "roll it forwards and back" in sim.supervisor.reason
    assert sim.link.sent == []


@pytest.mark.parametrize("signs", [(-1, -1), (1, -1)])
def test_a_reversed_motor_is_stopped_while_the_robot_is_still_upright(simulate, signs):
    sim = simulate("balancer", **QUICK)
    take = sim.robot.take
    sim.robot.take = lambda command: take(command * signs)
    stood_up(sim).until("stopping")
    assert "against its torque" in sim.supervisor.reason
    assert abs(sim.robot.state[1]) < 0.15


def frozen_imu(sim):
    sim.robot.frozen[1] = True


@pytest.mark.parametrize(
    ("hardware", "corrupt", "said", "within"),
    [
        (
            {},
            lambda sim: setattr(sim, "corrupt_imu", lambda _: None),
            "no new state of pitch",
            0.05,
        ),
        ({}, imu_with(angular_velocity=lambda w: w * np.nan), "not a number", 0.01),
        ({}, imu_with(orientation=lambda _: None), "came or went", 0.01),
        ({}, imu_with(stamp=lambda t: t - 0.1), "behind the joint states", 0.01),
        ({}, imu_with(orientation=lambda _: np.array([0.5**0.5, 0.5**0.5, 0, 0])), "frozen", 0.3),
        ({}, frozen_imu, "frozen", 0.05),
        (RAW, frozen_imu, "frozen", 0.05),
        ({}, stuck_wheel, "disagree on a turn", 0.5),
    ],
)
def test_a_failed_sensor_takes_the_safe_action(simulate, hardware, corrupt, said, within):
    sim = simulate("balancer", hardware=hardware | {"rehearsal": {"slack": 0}}, **QUICK)
    stood_up(sim).submit()
    sim.until("performing")
    sim.wait(0.5)
    corrupt(sim)
    assert sim.until("stopping") <= within
    assert said in sim.supervisor.reason
    assert not sim.link.sent[-1].any()
    assert not sim.supervisor.finished.unconfirmed


def test_a_part_of_the_message_is_absent_if_its_covariance_begins_with_minus_one():
    message = Imu(orientation_covariance=[-1.0] + [0.0] * 8)
    message.angular_velocity.y, message.linear_acceleration.z = 0.5, 9.8
    sample = ImuCodec().decode(message)
    assert sample.orientation is None
    assert [*sample.angular_velocity, *sample.acceleration] == [0, 0.5, 0, 0, 0, 9.8]
    assert deserialize_message(serialize_message(ImuCodec().encode(sample)), Imu) == message


@pytest.mark.parametrize(
    ("hardware", "said"),
    [
        ({"route": "gains"}, "route: effort"),
        ({"reset": "home"}, "reset: manual"),
        ({"imu": {"link": "left_wheel"}}, "chassis, battery, imu"),
    ],
)
def test_a_hardware_section_that_cannot_serve_a_balancer_is_refused(make_config, hardware, said):
    with pytest.raises(InvalidInput, match=said):
        make_config("balancer", hardware=hardware)
