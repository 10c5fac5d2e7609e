"""Studies of the shipped example, with every node in a process of its own."""

import json
import subprocess
import sys
import time

import psutil
import pytest
import rclpy
from nav_msgs.msg import Odometry
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from hpl_ros.common.files import read_yaml, shipped
from hpl_ros.nodes.comm.graph import process
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.hardware.parameter_client import ParameterClient, wait_until
from hpl_ros.nodes.hardware.robot_topics import ARM, LIVE, STOP, best_effort
from hpl_ros.starters.resolve import complete
from hpl_ros.study.archive import Archive

HPL = [sys.executable, "-m", "hpl_ros"]
OWN = {"speed": 0.6, "lookahead": 0.25, "turn_gain": 1.2, "turn_damping": 0.0, "slowdown": 0.05}
GOAL_X = 4.4  # m
TIMEOUT = 90  # seconds


class Example:
    """`hpl example`, and whatever is started around it."""

    def __init__(self, folder):
        self.folder, self.children, self.live, self.odometry = folder, [], None, None
        self.process = self.spawn([*HPL, "example", "--speed", "10"])
        self.node = node = TypedNode("observer", "/hpl")
        self.parameters = ParameterClient(node, "/path_follower", 5)
        self._clients = {name: node.node.create_client(Trigger, name) for name in (ARM, STOP)}
        node.subscribe(LIVE, lambda live: setattr(self, "live", live))
        node.node.create_subscription(
            Odometry, "/odom", lambda new: setattr(self, "odometry", new), best_effort()
        )
        self.until(lambda: self.odometry and self.parameters.ready)

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()

    @property
    def x(self):
        return self.odometry.pose.pose.position.x

    @property
    def values(self):
        return self.parameters.read(list(OWN))

    def spawn(self, command):
        with (self.folder / "log.txt").open("a") as log:
            self.children.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder))
        return self.children[-1]

    def until(self, ready):
        assert wait_until(self.node, ready, TIMEOUT), f"{self.live}\n{self.log}"

    def call(self, service):
        return self._clients[service].call_async(Trigger.Request())

    def armed_until(self, ready):
        """Arm whenever it is disarmed. A server that was killed seems to be there for a while."""
        asked = 0

        def arming():
            nonlocal asked
            if self.live and self.live.phase == "disarmed" and time.monotonic() > asked + 0.6:
                asked = time.monotonic()
                self.call(ARM)
            return ready()

        self.until(arming)

    def stays_short_of_the_goal(self):
        """Wait for the robot to be at rest, and return whether something stopped it."""
        stamp = self.odometry.header.stamp
        self.until(lambda: self.odometry.header.stamp != stamp)
        self.until(lambda: abs(self.odometry.twist.twist.linear.x) < 0.02)
        return self.x < GOAL_X - 0.5

    def end(self, children):
        for child in children:
            child.terminate()
        for child in children:
            child.wait(TIMEOUT)
        self.live = None


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_HOME", str(folder / "ros"))
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        made = Example(folder)
        yield made
        made.end(made.children)
        made.node.__exit__()
        rclpy.shutdown()


def test_a_drafted_task_tunes_the_follower_once_it_is_armed(example):
    assert example.spawn([*HPL, "init", "--node", "path_follower"]).wait() == 0, example.log
    task = read_yaml(example.folder / "path_follower.yaml")
    by_hand = read_yaml(shipped("config") / "diff_drive.yaml")
    for key in ("node", "parameters", "signals", "path"):
        assert task[key] == by_hand[key]
    task["trial"]["unjudged_runs"], task["trial"]["ros"]["stale"] = 0, 5
    (example.folder / "quick.yaml").write_text(json.dumps(task))

    settings = ["judge:=oracle", "judgments:=2", "study:=tuned"]
    study = example.spawn([*HPL, "launch", "quick.yaml", *settings])
    example.until(lambda: example.live and "Study:" in example.log)
    assert (example.live.phase, example.x, example.values) == ("disarmed", 0, OWN)
    example.armed_until(lambda: study.poll() is not None)
    assert (study.returncode, example.values) == (0, OWN), example.log
    with Archive.read(example.folder / "tuned") as archive:
        history = archive.history
        start = archive.recall(history.start)
    assert history.timeline.count == 2
    assert history.robot.armings[0]["nodes"] == {"/path_follower": OWN}
    assert len({json.dumps(each) for each in history.robot.worked}) > 1
    # The course is 4.9 m long, and the follower never passes 0.6 m/s. That is simulated time.
    assert 4.9 / 0.6 < start.time[-1] < 16
    assert start.state[-1, 0] == pytest.approx(GOAL_X, abs=0.2)
    assert start.reference[:, 1].max() == pytest.approx(0.5, abs=0.03)


def test_each_death_and_the_stop_key_end_the_run_and_restore_the_parameters(example):
    task = read_yaml(shipped("config") / "diff_drive.yaml")
    # A start that is not the node's own value, and so slow that a run outlasts any stop.
    task["parameters"][0] |= {"start": 0.2, "range": [0.2, 1.0]}
    task["trial"]["timeout"], task["trial"]["ros"]["stale"] = 100, 1
    (example.folder / "slow.yaml").write_text(json.dumps(task))
    given = {"task": str(example.folder / "slow.yaml"), "study": str(example.folder / "stopped")}
    settings, nodes = complete(given)[0], {}

    def start(*names):
        for name in names:
            module = name if name == "proposer" else f"ros_trial.{name}"
            nodes[name] = psutil.Process(example.spawn(process(module, settings).command).pid)

    def in_mid_motion():
        example.armed_until(lambda: example.live and example.live.phase == "performing")
        example.until(lambda: 0.05 < example.x < 1)
        assert example.values["speed"] == 0.2

    def left_safe(reason=None):
        example.until(lambda: example.values == OWN)
        assert example.stays_short_of_the_goal()
        if reason:
            example.until(lambda: example.live.phase == "disarmed")
            assert reason in example.live.reason
        example.live = None

    start("proposer", "performer", "watchdog")
    in_mid_motion()
    example.call(STOP)
    left_safe("an operator stopped it")

    in_mid_motion()
    nodes["proposer"].kill()
    left_safe("the proposer node has ended")

    start("proposer")
    in_mid_motion()
    nodes["performer"].kill()
    left_safe()
    example.until(lambda: "The watchdog stopped the run" in example.log)

    # As in a power cut. Only the file is left.
    start("performer")
    in_mid_motion()
    for name in ("watchdog", "performer"):
        nodes[name].suspend()
    for name in ("watchdog", "performer", "proposer"):
        nodes[name].kill()
    assert example.values["speed"] == 0.2
    assert example.spawn([*HPL, "robot", "restore", "task:=slow.yaml"]).wait() == 0, example.log
    assert example.values == OWN
    with Archive.read(settings.study) as archive:
        assert not archive.history.aborts
