"""Whole studies over Fast DDS, each node in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

rclpy = pytest.importorskip("rclpy")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile  # noqa: E402
from sensor_msgs.msg import JointState  # noqa: E402
from std_msgs.msg import Float64MultiArray, String  # noqa: E402

ROOT = Path(__file__).parents[2]


class Observer:
    """A plain rclpy node, which knows only the documented topics."""

    def __init__(self, namespace, context):
        self.node = rclpy.create_node("observer", namespace=namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.gains, self.joints, self.progress = [], [], []
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.node.create_subscription(Float64MultiArray, "gains", self.gains.append, latched)
        self.node.create_subscription(JointState, "joint_states", self.joints.append, 10)
        self.node.create_subscription(
            String, "progress", lambda text: self.progress.append(json.loads(text.data)), latched
        )

    @property
    def count(self):
        return self.progress[-1]["status"]["judgments"] if self.progress else -1

    def until(self, condition):
        deadline = time.monotonic() + 200
        while not condition():
            assert time.monotonic() < deadline
            self.executor.spin_once(0.02)


@pytest.fixture
def observer(namespace):
    context = rclpy.Context()
    rclpy.init(context=context)
    yield Observer(namespace, context)
    rclpy.shutdown(context=context)


@pytest.fixture
def launch(tmp_path, namespace):
    started = []

    def start(*words, task="pendulum"):
        settings = ["judge:=oracle", "study:=ros", f"namespace:={namespace}", *words]
        started.append(
            psutil.Popen(
                [sys.executable, "-m", "hpl_ros", "launch", task, *settings],
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for starter in started:
        if starter.poll() is None:
            starter.terminate()
        starter.communicate()


def state(hpl, study):
    return json.loads(hpl("status", study, "--json").stdout)


def node(starter, name):
    return next(child for child in starter.children() if name in child.cmdline())


def test_a_study_over_ros_publishes_k_and_ends_as_tune_does(launch, observer, hpl):
    starter = launch("judgments:=8", "seed:=1", "oracle:=brisk")
    observer.until(lambda: observer.gains and observer.joints)
    nodes = starter.children()
    observer.until(lambda: starter.poll() is not None)
    assert (starter.returncode, starter.stderr.read()) == (0, "")
    assert len(nodes) == 3
    assert not any(each.is_running() for each in nodes)
    assert len({tuple(gains.data) for gains in observer.gains}) > 7
    assert {tuple(d.size for d in gains.layout.dim) for gains in observer.gains} == {(2, 8)}
    assert observer.joints[0].name == ["cart_x", "cart_y", "pole_x", "pole_y"]
    hpl("tune", "pendulum", "judgments:=8", "seed:=1", "oracle:=brisk", "study:=alone")
    over_ros, alone = state(hpl, "ros"), state(hpl, "alone")
    assert over_ros["gains"] == alone["gains"] != alone["start_gains"]


# It waits half way, so that the study cannot finish before it is killed.
SLOW_ORACLE = """
import itertools, pathlib, time
from hpl_ros.judges.cost_terms import rms_error

calls = itertools.count()

def cost(run):
    if next(calls) == 24:
        while not pathlib.Path("killed").exists():
            time.sleep(0.05)
    return rms_error(run)
"""


def test_a_killed_proposer_loses_nothing_of_an_inverted_judge(launch, observer, hpl, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_ORACLE)
    settings = ["judgments:=24", "learner:=gaussian", "accuracy:=0.1", "oracle:=slow.py:cost"]
    starter = launch(*settings)
    observer.until(lambda: observer.count >= 6)
    node(starter, "proposer").kill()
    (tmp_path / "killed").touch()
    assert starter.wait(60) == 1
    assert "proposer node was killed" in starter.stderr.read()
    assert observer.count <= state(hpl, "ros")["judgments"] < 24
    assert launch(*settings).wait(200) == 0
    hpl("tune", "pendulum", *settings, "study:=alone")
    resumed = state(hpl, "ros")
    assert resumed["gains"] == state(hpl, "alone")["gains"]
    assert resumed["operators"]["oracle"]["verdict"] == "liar"


def test_bad_messages_a_rival_and_ctrl_c_each_do_no_harm(launch, observer, hpl, namespace):
    starter = launch("judgments:=5000", "learner:=gaussian")
    texts = [observer.node.create_publisher(String, name, 10) for name in ("judgment", "command")]
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    texts += [observer.node.create_publisher(String, name, latched) for name in ("request", "pair")]
    arrays = [
        observer.node.create_publisher(Float64MultiArray, name, latched)
        for name in ("gains", "performance", "pair/performances")
    ]
    observer.until(lambda: all(each.get_subscription_count() for each in texts + arrays))
    for publisher in texts:
        publisher.publish(String(data='{"pair": "nobody", "answer": "a"}'))
        publisher.publish(String(data="{"))
    for publisher in arrays:
        publisher.publish(Float64MultiArray(data=[float("nan")]))

    rival = hpl("launch", "pendulum", "judge:=oracle", f"namespace:={namespace}")
    assert rival.returncode == 1
    assert f"namespace:={namespace}_2" in rival.stderr

    before = state(hpl, "ros")["judgments"]
    observer.until(lambda: observer.count > before + 3)
    nodes = starter.children()
    os.killpg(starter.pid, signal.SIGINT)
    printed, complaints = starter.communicate(timeout=60)
    assert starter.returncode == 130
    assert "Ignored a message" in complaints
    assert "Traceback" not in complaints
    assert "Unfinished" in printed
    assert not any(each.is_running() for each in nodes)


def test_nodes_do_not_outlive_a_killed_starter(launch, observer):
    starter = launch("judgments:=5000", "learner:=gaussian")
    observer.until(lambda: observer.count >= 1)
    starter.kill()
    # The nodes hold the other end of these pipes.
    assert "Unfinished" in starter.communicate(timeout=60)[0]


def test_an_oracle_that_raises_stops_every_node_with_one_message(launch, tmp_path):
    (tmp_path / "bad.py").write_text("costs = [1, 2, 3, 4]\ndef cost(run): return costs.pop()\n")
    starter = launch("oracle:=bad.py:cost", "learner:=gaussian")
    _, complaints = starter.communicate(timeout=200)
    assert starter.returncode == 1
    assert complaints == (
        f"error: {tmp_path}/bad.py:cost raised IndexError at line 2: pop from empty list\n"
    )


def test_a_log_folder_that_cannot_be_made_is_explained(launch, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "file" / "log"))
    starter = launch("learner:=gaussian")
    lines = starter.communicate(timeout=200)[1].splitlines()
    assert starter.returncode == 1
    assert lines
    assert all(line.startswith("error: ") and "ROS_LOG_DIR" in line for line in lines)


def test_a_file_in_the_working_folder_hides_no_library_from_a_node(tmp_path, namespace):
    (tmp_path / "rclpy.py").write_text("raise SystemExit('hidden')")
    settings = ["--ros-args", "-p", f"namespace:={namespace}", "-p", "task:=nowhere"]
    command = [sys.executable, "-m", "hpl_ros.nodes.main", "performer", *settings]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert "neither a file nor a shipped task" in done.stderr


def test_the_arm_is_tuned_over_ros(launch, hpl):
    assert launch("judgments:=2", task="arm").wait(200) == 0
    ended = state(hpl, "ros")
    assert (ended["judgments"], ended["aborts"], len(ended["gains"][0])) == (2, 0, 14)


def test_the_demo_says_that_an_oracle_judges_when_there_is_no_display(hpl, namespace, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    done = hpl("demo", "judgments:=2", "learner:=gaussian", f"namespace:={namespace}")
    assert done.returncode == 0
    assert "no display, so an oracle" in done.stdout
    assert "no display" in hpl("launch", "pendulum", f"namespace:={namespace}").stderr


@pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros is not among the ROS wheels")
@pytest.mark.parametrize(("setting", "succeeds"), [("judgments:=4", True), ("sede:=1", False)])
def test_ros2_launch_runs_a_study_and_refuses_a_typo(tmp_path, namespace, setting, succeeds):
    file = ROOT / "launch" / "pendulum.launch.py"
    command = ["ros2", "launch", file, "judge:=oracle", f"namespace:={namespace}", setting]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert (done.returncode == 0) == succeeds
    assert ("4 of 4 judgments" if succeeds else "Did you mean 'seed'?") in done.stdout + done.stderr
