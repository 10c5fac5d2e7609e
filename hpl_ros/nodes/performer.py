"""The performer of a simulated study: it runs the manoeuvre under each K that is requested."""

import time
from collections import deque

import numpy as np

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Joints, Samples
from hpl_ros.nodes.comm.judge_client import Displays
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.comm.trial_server import TrialServer
from hpl_ros.performance import Performance
from hpl_ros.robot.runner import RobotTrial
from hpl_ros.robot.task import Task
from hpl_ros.starters.problems import make_runner, task_of_file
from hpl_ros.study.messages import Display
from hpl_ros.study.settings import Settings

REPLAY_RATE = 30  # Hz


class Replay:
    """Plays each side in turn on `joint_states` in real time, since simulating takes none."""

    def __init__(self, node: TypedNode, task: Task) -> None:
        self._node, self._body = node, task.body
        self._send = node.publisher(topics.JOINT_STATES)
        self._runs: deque[Performance] = deque()
        self._began = time.monotonic()
        Displays(node, topics.PAIR, topics.PAIR_SAMPLES, self._show)
        node.timer(1 / REPLAY_RATE, self._play)
        if task.urdf:
            node.publisher(topics.ROBOT_DESCRIPTION)(task.urdf)

    def _show(self, shown: Display) -> None:
        states = len(self._body.states)
        self._runs = deque(run for run in shown.runs if run.state.shape[1] == states)
        self._began = time.monotonic()

    def _play(self) -> None:
        if not self._runs:
            return
        row = int((time.monotonic() - self._began) / self._body.dt)
        if row >= len(self._runs[0].time):
            self._runs.rotate(-1)
            self._began, row = time.monotonic(), 0
        position, velocity = np.split(self._runs[0].state[row], [len(self._body.joints)])
        now = self._node.node.get_clock().now().to_msg()
        self._send(Joints(now, self._body.joints, position, velocity, np.empty(0)))


def run(settings: Settings, stop: Shutdown) -> None:
    task = task_of_file(settings)
    runner = make_runner(task, settings)
    with study_node("performer", settings) as node:
        send = node.publisher(topics.PERFORMANCE)

        def perform(request: str, trial: RobotTrial) -> None:
            send(Samples(request, runner(trial)))

        TrialServer(node, task, perform)
        Replay(node, task)
        while not stop:
            node.spin_once()
