import math

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64, UInt8

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import Fault, LimitBreach, RunFailure
from hpl_ros.hardware.ros_trial.plan import PlannedPath, PlanTracker
from hpl_ros.hardware.ros_trial.recorder import TopicRecorder
from hpl_ros.hardware.ros_trial.step_limit import is_within_reach, limited_step
from hpl_ros.nodes.ros_trial.messages import build

MOBILE = {
    "signals": {
        "outputs": [
            {"name": name, "column": f"/odom:pose.pose.{field}", "reference": f"plan:{name}"}
            for name, field in (
                ("x", "position.x"),
                ("y", "position.y"),
                ("yaw", "orientation.yaw"),
            )
        ],
        "efforts": [{"name": "v", "column": "/cmd_vel:linear.x"}],
    },
    "path": {"x": "x", "y": "y"},
}


class Timed(TopicRecorder):
    """Both of its clocks are `time`."""

    def __init__(self, config):
        self.time = 100.0
        super().__init__(config, lambda: self.time)

    def at(self, time, topic, message):
        self.time = time
        self.hear(topic, message, time)
        self.check(time)


def odometry(stamp, x, y, yaw=0.0, frame="odom"):
    header = {"frame_id": frame, "stamp": {"sec": int(stamp), "nanosec": round(stamp % 1 * 1e9)}}
    orientation = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    pose = {"position": {"x": x, "y": y}, "orientation": orientation}
    return build(Odometry, {"header": header, "pose": {"pose": pose}})


def test_a_plan_that_ends_where_it_began_is_followed_in_order():
    tracker = PlanTracker(PlannedPath([(0, 0), (2, 0), (2, 2), (0, 2), (0, 0)]))
    positions = [(0, 0.05), (1, -0.1), (1.9, 1), (1, 2.2), (0, 1), (0.04, 0.02)]
    found = [tracker.nearest(*position) for position in positions]
    assert [each.remaining for each in found] == pytest.approx([8, 7, 5, 3, 1, 0.02])
    assert [each.offset for each in found] == pytest.approx([0.05, -0.1, 0.1, -0.2, 0, 0.04])
    assert found[4].yaw == pytest.approx(1.5 * math.pi)


def test_a_run_is_timed_by_its_stamps_and_measured_against_the_plan(configure):
    recorder = Timed(configure(MOBILE, plan={"points": [[0, 0], [-2, 0]]}))
    recorder.at(100, "/odom", odometry(7, 0, 0, -3.1))
    recorder.begin()
    # Westwards, so that the yaw wraps. The stamps are another computer's, and come with jitter.
    for i, late in enumerate([0, 0.2, 0, 0.1, 0], 1):
        recorder.at(100 + i / 4 + late, "/odom", odometry(7 + i / 4, -i / 4, 0.1, 3.1 * (-1) ** i))
    recorder.end()
    run = recorder.run.performance()
    assert run.time == pytest.approx([0, 0.25, 0.5, 0.75, 1])
    assert run.error[:, :2] == pytest.approx(np.tile([0, 0.1], (5, 1)))
    assert np.abs(run.error[:, 2]) == pytest.approx(np.full(5, math.pi - 3.1))
    assert not run.effort.any()


def test_a_relative_plan_begins_where_the_robot_is_and_any_other_only_at_its_start(configure):
    recorder = Timed(configure(MOBILE, plan={"points": [[0, 0], [2, 0]]}))
    recorder.at(100, "/odom", odometry(1, 1.9, 0))
    with pytest.raises(Fault, match=r"1\.9 m along its plan"):
        recorder.begin()
    recorder = Timed(configure(MOBILE, plan={"points": [[0, 0], [2, 0]], "relative": True}))
    recorder.at(100, "/odom", odometry(1, 5, 3, math.pi / 2))
    recorder.begin()
    assert recorder.plan.points[-1] == pytest.approx([5, 5])
    for i in (1, 2, 3):
        recorder.at(100 + i / 4, "/odom", odometry(1 + i / 4, 4.9, 3 + i / 2, math.pi / 2))
    recorder.end()
    run = recorder.run.performance()
    assert run.state[-1] == pytest.approx([1.5, 0.1, 0])
    assert run.reference[-1] == pytest.approx([1.5, 0, 0])


def test_a_run_keeps_its_first_plan_and_is_aborted_far_from_it(configure):
    recorder = Timed(configure(MOBILE, plan={"topic": "/plan", "within": 0.3}))
    recorder.at(100, "/odom", odometry(1, 0, 0))
    recorder.begin()
    recorder.hear_plan(np.array([[0, 0], [5, 0]]), "odom")
    recorder.hear_plan(np.array([[1, 0.4], [5, 0.4]]), "odom")
    recorder.at(100.1, "/odom", odometry(2, 0.5, 0.2))
    with pytest.raises(LimitBreach, match=r"distance from the plan was 0\.4"):
        recorder.at(100.2, "/odom", odometry(3, 1, 0.4))


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (odometry(1, 0.1, 0), "no new value"),
        (odometry(2, math.nan, 0), "was nan"),
        (odometry(2, 0.1, 0, frame="map"), "in the frame 'map'"),
    ],
)
def test_data_that_cannot_be_relied_on_fails_a_run(configure, message, words):
    recorder = Timed(configure(MOBILE, plan={"points": [[0, 0], [2, 0]]}))
    recorder.at(100, "/odom", odometry(1, 0, 0))
    recorder.begin()
    with pytest.raises(RunFailure, match=words):
        recorder.at(100.6, "/odom", message)


def test_a_reset_may_begin_outside_a_limit_but_a_run_may_not(configure):
    recorder = Timed(configure())
    recorder.watch()
    recorder.at(100, "/y", Float64(data=3.0))
    with pytest.raises(Fault, match="before the run") as raised:
        recorder.begin()
    assert raised.type is Fault
    recorder.at(101, "/y", Float64(data=0.0))
    with pytest.raises(LimitBreach):
        recorder.at(102, "/y", Float64(data=-3.0))


def test_a_set_point_holds_from_before_the_run_until_it_changes(configure):
    output = {"name": "y", "column": "/y:data", "reference": "/r:data"}
    recorder = Timed(configure({"signals": {"outputs": [output]}}))
    recorder.at(50, "/r", Float64(data=1.0))
    recorder.at(100, "/y", Float64())
    recorder.begin()
    for time, topic in ((0.1, "/y"), (0.2, "/y"), (0.25, "/r"), (0.3, "/y")):
        recorder.at(100 + time, topic, Float64(data=2.0))
    assert recorder.run.performance().reference[:, 0].tolist() == [1, 1, 2]


def test_steps_are_small_shrink_after_aborts_and_still_cross_the_range(configure):
    parameters = [
        {"name": "a", "start": 1, "range": [1, 100], "scale": "log"},
        {"name": "n", "start": 1, "range": [1, 4], "integer": True},
    ]
    config = configure({"parameters": parameters}, simulation=True, rehearsal=False)
    space, far, worked = config.task.space, np.ones(2), []
    after_aborts = space.values(limited_step(space, config.reach, far, [], 2)).values
    assert after_aborts == {"a": pytest.approx(100 ** (0.15 / 4)), "n": 2}
    assert not is_within_reach(space, config.reach, space.values(far), [])
    for count in range(1, 8):
        values = space.values(x := limited_step(space, config.reach, far, worked, 0))
        assert values.values == {
            "a": pytest.approx(100 ** min(0.15 * count, 1)),
            "n": min(1 + count, 4),
        }
        assert is_within_reach(space, config.reach, values, [each for _, each in worked])
        worked.append((x, values))


def test_a_message_takes_whole_numbers_for_doubles_and_the_plan_for_a_path():
    assert build(Twist, {"linear": {"x": 1}}).linear.x == 1.0
    assert list(build(JointState, {"name": ["a"], "position": [2]}).position) == [2.0]
    last = build(Path, "plan", PlannedPath.through([(0, 0), (0, 1)], "map")).poses[-1]
    assert (last.header.frame_id, last.pose.position.y) == ("map", pytest.approx(1))
    assert last.pose.orientation.z == pytest.approx(math.sqrt(0.5))


@pytest.mark.parametrize(
    ("kind", "data", "words"),
    [
        (Twist, {"linear": {"x": "fast"}}, "message.linear.x is 'fast'"),
        (Twist, {"linear": 1}, "among: x, y, z"),
        (UInt8, {"data": 256}, "its type is uint8"),
        (Imu, {"orientation_covariance": [1]}, "a list of 9"),
        (Path, "plan", "give the plan 'points'"),
    ],
)
def test_a_wrong_message_is_refused_before_it_is_sent(kind, data, words):
    with pytest.raises(InvalidInput, match=words):
        build(kind, data)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"stop": []}, "at least 1"),
        ({"stop": [{"wait": 1}, {"service": "/s"}]}, "must act at once"),
        ({"run": [{"topic": "/go"}]}, "would end at once"),
        ({"run": [{"wait": 1, "service": "/s"}]}, "exactly one of"),
        ({"run": [{"service": "/s", "type": "os/path/System"}]}, "type"),
        ({"run": [{"wait": 11}]}, "longer than trial.timeout"),
        ({"plan": {"topic": "/plan"}}, "needs the robot's position"),
        ({"task": {"signals": {"outputs": ["y"]}}}, "TOPIC:FIELD"),
        ({"task": {"node": None}}, "whose parameters"),
    ],
)
def test_a_wrong_trial_is_refused_with_its_cause(configure, options, words):
    with pytest.raises(InvalidInput, match=words):
        configure(**options)
