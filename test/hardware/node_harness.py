"""The real nodes, each in its own process, around a `SimRobot` that can be watched.

The robot runs in a thread here, so that everything that reaches it is seen, with its time.
"""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from threading import Event, Thread

import numpy as np
import psutil
from std_srvs.srv import Trigger

from hpl_ros.hardware.link import StampedTrajectory
from hpl_ros.hardware.routes.base import STOPPING_TIME
from hpl_ros.hardware.routes.trajectory import FINAL_HOLD
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.graph import process
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.hardware.robot_topics import ARM, LIVE, STOP
from hpl_ros.nodes.hardware.sim_robot import SimRobot
from hpl_ros.starters.problems import load_hardware_config
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.archive import Archive
from hpl_ros.study.messages import Command, JudgmentRecord

TIMEOUT = 120
# `hpl launch`, with whichever nodes it is given.
STARTER = """
import sys
from hpl_ros.nodes.comm.graph import process
from hpl_ros.nodes.launcher import run_graph
from hpl_ros.study.settings import Settings
settings = Settings.parse_raw(sys.argv[1])
sys.exit(run_graph([process(name, settings) for name in sys.argv[2:]]))
"""
# A panel whose window is closed when it gets SIGUSR1.
CLOSABLE_PANEL = """
import signal
from PyQt5.QtCore import QTimer
from hpl_ros.nodes import main, panel
def run_window(window, should_stop, run=panel.run_window):
    signal.signal(signal.SIGUSR1, lambda *_: window.close())
    wake = QTimer(window, timeout=lambda: None)
    wake.start(5)
    print("The window is open.", flush=True)
    run(window, should_stop)
panel.run_window = run_window
main.main()
"""
CORE = ("proposer", "hardware.performer", "hardware.watchdog")


class WatchedRobot(SimRobot):
    """Keeps (time, value) of each command, state and change of gains. `corrupt` changes states."""

    def __init__(self, *arguments):
        self.commands, self.samples = [], []
        self.corrupt = lambda sample: sample
        super().__init__(*arguments)
        self.gains = [(0, self.pid)]

    @property
    def pid(self):
        return [
            self.robot.controller.parameters[name] for name in self._config.route.gain_parameters
        ]

    def take(self, command):
        self.commands.append((time.monotonic(), command))
        super().take(command)

    def publish(self, sample):
        if self.pid != self.gains[-1][1]:
            self.gains.append((time.monotonic(), self.pid))
        if sample := self.corrupt(sample):
            self.samples.append(time.monotonic())
            super().publish(sample)


class NodeHarness:
    """Use it in a `with` block, with rclpy initialised."""

    def __init__(self, folder, task, namespace, **settings):
        given = {"task": str(task), "robot": "rehearsal", "study": str(folder / "study")}
        self.settings, _ = resolve(given | {"namespace": namespace} | settings)
        self.config = load_hardware_config(self.settings.copy(update={"robot": "rehearsal"}))
        self.log, self._children = folder / "log.txt", []
        self.live = self.progress = self.pair = None
        self.paused = False
        self.requests, self.performances = [], []
        self.home = folder / "ros"
        self.robot = WatchedRobot(self.config, self.settings)
        self.node = node = TypedNode("harness", namespace)
        node.subscribe(LIVE, lambda live: setattr(self, "live", live))
        node.subscribe(topics.PROGRESS, lambda progress: setattr(self, "progress", progress))
        node.subscribe(topics.PAIR, lambda pair: setattr(self, "pair", pair))
        node.subscribe(topics.REQUEST, self.requests.append)
        node.subscribe(topics.PERFORMANCE, self.performances.append)
        names = ("GAINS", "REQUEST", "JUDGMENT", "COMMAND")
        self.send = {name.lower(): node.publisher(getattr(topics, name)) for name in names}
        self.send["rival"] = node.publisher(self.robot.names.performer_beat)
        gains = topics.GAINS
        self.raw_gains = node.node.create_publisher(gains.codec.message, gains.name, gains.qos)
        self._clients = {name: node.node.create_client(Trigger, name) for name in (ARM, STOP)}
        self._closed, self._thread = Event(), Thread(target=self._run_robot)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self.end()
        self._closed.set()
        self._thread.join()
        self.node.__exit__()
        self.robot.node.__exit__()

    def _run_robot(self):
        while not self._closed.is_set():
            time.sleep(0.01) if self.paused else self.robot.step()

    def launch(self, *more):
        """Start the study's nodes under a starter, which ends them all when one ends."""
        self.starter = self._spawn(
            [sys.executable, "-c", STARTER, self.settings.json(), *CORE, *more]
        )

        def started():
            code = self.starter.poll()
            assert code is None, f"The starter exited with code {code}.\n{self.log.read_text()}"
            return self.live and self.progress

        self.until(started)

    def start(self, name, **changes):
        """Start one node, which no starter looks after."""
        return self._spawn(process(name, self.settings.copy(update=changes)).command)

    def open_panel(self):
        self.log.write_text("")
        self.panel = self._spawn(
            [sys.executable, "-c", CLOSABLE_PANEL, *process("panel", self.settings).command[3:]]
        )
        self.until(lambda: "The window is open." in self.log.read_text())

    def _spawn(self, command):
        environment = os.environ | {"ROS_HOME": str(self.home)}
        with self.log.open("a") as log:
            child = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        self._children.append(child)
        return child

    def _find_nodes(self):
        """Return the running process of each node that this harness started, by its name."""
        parents = [psutil.Process(child.pid) for child in self._children if child.poll() is None]
        family = [*parents, *(child for parent in parents for child in parent.children())]
        lines = {one: one.cmdline() for one in family if one.status() != psutil.STATUS_ZOMBIE}
        mains = {"hpl_ros.nodes.main", CLOSABLE_PANEL}
        return {line[3]: one for one, line in lines.items() if mains.intersection(line)}

    def end(self):
        for child in self._children:
            child.terminate()
            child.send_signal(signal.SIGCONT)
        for child in self._children:
            child.wait(TIMEOUT)
        self.live = self.progress = self.pair = None

    def until(self, ready, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        while not (result := ready()):
            assert time.monotonic() < deadline, f"{self.live}\n{self.log.read_text()}"
            self.node.spin_once(0.02)
        return result

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def phase(self, *phases):
        self.until(lambda: self.live and self.live.phase in phases)

    def stop(self):
        self._clients[STOP].call_async(Trigger.Request())

    def armed_until(self, ready, timeout=TIMEOUT):
        """Arm the robot whenever it is disarmed, as a busy machine may leave it."""
        reply, asked = None, 0

        def arming():
            nonlocal reply, asked
            # A server that has been killed seems to be there for a while, and never replies.
            due = time.monotonic() > asked + (0.1 if reply and reply.done() else 3)
            if due and self.live and self.progress and self.live.phase == "disarmed":
                reply, asked = self._clients[ARM].call_async(Trigger.Request()), time.monotonic()
            return ready()

        self.until(lambda: self.live and self.progress)
        return self.until(arming, timeout)

    def judge(self, answer="a"):
        """Answer the next pair, and wait until that is acknowledged."""
        self.armed_until(lambda: self.pair and self.progress.pair == self.pair.id)
        pair = self.pair.id
        self.send["judgment"](JudgmentRecord(id=pair, pair=pair, answer=answer))
        self.until(lambda: pair in self.progress.handled)

    def in_mid_motion(self):
        """Have the robot armed, and in the first part of a performance."""
        duration = self.config.task.spec.manoeuvre.duration

        def moving():
            return self.live.phase == "performing" and 0.1 < self.live.elapsed / duration < 0.5

        while self.armed_until(lambda: moving() or self.progress.pair) is not True:
            self.judge()
        self.nodes = self._find_nodes()

    def is_safe(self, command):
        if isinstance(command, StampedTrajectory):
            last = np.diff(command.points.time, prepend=0)[-2:]
            return np.allclose(last, [STOPPING_TIME, FINAL_HOLD][: len(last)])
        return not command.any()

    def time_to_safety(self, since):
        """Wait for the safe action to be the last word, and return how long it took to begin."""

        def quiet():
            when, last = self.robot.commands[-1]
            return when > since and self.is_safe(last) and time.monotonic() > when + 0.3

        self.until(quiet)
        commands = [(when, self.is_safe(c)) for when, c in self.robot.commands if when > since]
        unsafe = max((when for when, safe in commands if not safe), default=since)
        return next(when for when, _ in commands if when > unsafe) - since

    def within_limits(self):
        """Return whether what was sent kept to the limits: of effort and its rate, or of state."""
        body, sent = self.config.body, [command for _, command in self.robot.commands]
        if self.config.spec.route == "trajectory":
            return not body.limits.breached(
                np.vstack([each.points.states for each in sent]).T
            ).any()
        if self.config.spec.route == "gains":
            limits = np.append(body.limits.effort, self.config.effort_rate)
            first = 5 + self.config.task.start_gains.size + len(body.states) + len(body.actuators)
            rest = [each[first:] for each in sent if each.size]
            return all(np.array_equal(each[: len(limits)], limits) for each in rest)
        efforts = np.array(sent)[:, ::-1]
        # The safe action is not slowed, and a robot that is held up may miss a few commands.
        steps = np.abs(np.diff(efforts, axis=0))[efforts[1:].any(axis=1)]
        gaps = np.diff([when for when, _ in self.robot.commands])[efforts[1:].any(axis=1), None]
        slow = steps <= self.config.effort_rate * (body.dt + gaps)
        return bool(slow.all() and (np.abs(efforts) <= body.limits.effort).all())

    def stored(self):
        """Return the journal's count of judgments and of aborts."""
        with Archive.read(self.settings.study) as archive:
            return archive.history.timeline.count, len(archive.history.aborts)


# Each fault is done to a harness in mid-motion. One that returns a function is undone by it.


def _signal(name, number):
    return lambda harness: harness.nodes[name].send_signal(number)


def _stall(name):
    def fault(harness):
        harness.nodes[name].suspend()
        return harness.nodes[name].resume

    return fault


def _corrupt(change):
    def fault(harness):
        harness.robot.corrupt = change
        return lambda: setattr(harness.robot, "corrupt", lambda sample: sample)

    return fault


def _malformed_gains(harness):
    harness.raw_gains.publish(topics.GAINS.codec.message(data=[1.0, 2.0, 3.0]))


def _fill_disk(harness):
    """The proposer has no room for another page, and an operator's note makes it try."""
    harness.log.write_text("")
    harness.nodes["proposer"].rlimit(psutil.RLIMIT_FSIZE, (4096, 4096))
    harness.send["command"](Command(action="note", text="Is there room for this?"))


def _interrupt(harness):
    os.kill(harness.nodes["proposer"].ppid(), signal.SIGINT)


def _suspend(harness):
    """As under `ros2 launch`, where the terminal's signal reaches each node."""
    for name in ("hardware.watchdog", "hardware.performer"):
        harness.nodes[name].send_signal(signal.SIGTSTP)


def _freeze(harness):
    harness.robot.robot.frozen[:] = True
    return lambda: harness.robot.robot.frozen.fill(False)


# After these the study goes on, once it is armed again.
RECOVERABLE = {
    "stop service": NodeHarness.stop,
    "marked as invalid": lambda harness: harness.send["command"](Command(action="spoilt")),
    "performer stalled": _stall("hardware.performer"),
    "watchdog stalled": _stall("hardware.watchdog"),
    "proposer stalled": _stall("proposer"),
    "panel hung": _stall("panel"),
    "state stopped": _corrupt(lambda sample: None),
    "state frozen": _freeze,
    "NaN state": _corrupt(lambda r: replace(r, position=[np.nan, *r.position[1:]])),
    "joint missing": _corrupt(
        lambda r: replace(r, names=[name.replace(min(r.names), "other") for name in r.names])
    ),
    "panel closed": lambda harness: harness.panel.send_signal(signal.SIGUSR1),
    "malformed K": _malformed_gains,
    "destabilising K": lambda harness: harness.send["gains"](-harness.config.task.start_gains),
    "second performer armed": lambda harness: harness.send["rival"]("feedfacecafe"),
}
# After these every node ends.
FATAL = {
    "performer killed": _signal("hardware.performer", signal.SIGKILL),
    "watchdog killed": _signal("hardware.watchdog", signal.SIGKILL),
    "proposer killed": _signal("proposer", signal.SIGKILL),
    "panel killed": _signal("panel", signal.SIGKILL),
    "full disk": _fill_disk,
    "Ctrl-C": _interrupt,
    "Ctrl-Z": _suspend,
}
