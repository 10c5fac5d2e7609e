"""The real panel over Fast DDS, with the proposer and the performer in processes of their own."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
import pytest

rclpy = pytest.importorskip("rclpy")

from PyQt5.QtCore import Qt  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402
from sensor_msgs.msg import Joy  # noqa: E402

from hpl_ros.nodes.comm.graph import process  # noqa: E402
from hpl_ros.nodes.comm.node import TypedNode  # noqa: E402
from hpl_ros.nodes.panel import Panel  # noqa: E402
from hpl_ros.starters.resolve import resolve  # noqa: E402
from hpl_ros.study.archive import Archive  # noqa: E402
from hpl_ros.study.status import status  # noqa: E402
from hpl_ros.study.storage.journal import Journal  # noqa: E402

TIMEOUT_MS = 200_000
HPL = [sys.executable, "-m", "hpl_ros"]


@pytest.fixture
def settings(tmp_path, namespace):
    given = {"learner": "gaussian", "judgments": 6, "operator": "ada", "namespace": namespace}
    return resolve(given | {"study": str(tmp_path / "study")})[0]


@pytest.fixture
def start():
    children = []

    def start_(command):
        children.append(psutil.Popen(command, stderr=subprocess.PIPE, text=True))
        return children[-1]

    yield start_
    for child in children:
        if child.poll() is None:
            child.kill()
        child.communicate()


@pytest.fixture
def node(namespace):
    with ExitStack() as stack:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        yield stack.enter_context(TypedNode("panel", namespace))


def saved(settings):
    with Journal(Path(settings.study)) as journal:
        return status(Archive(journal))


def test_clicks_take_a_study_through_a_crash_to_its_end(qtbot, start, node, settings):
    proposer = start(process("proposer", settings).command)
    start(process("performer", settings).command)
    pad = node.node.create_publisher(Joy, "joy", 10)
    with Panel(node, settings) as panel:
        window, session = panel.window, panel.window.session
        qtbot.addWidget(window)
        window.show()

        def until(condition):
            qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

        def watch(number):
            until(lambda: window.answers["a"].isEnabled() and session.shown[0].number == number)

        def click(number, answer):
            watch(number)
            qtbot.mouseClick(window.answers[answer], Qt.LeftButton)

        click(1, "b")
        watch(2)
        qtbot.keyClick(window, "u")
        click(1, "a")
        watch(2)
        pad.publish(Joy(buttons=[0, 1], axes=[0.0] * 6))
        watch(3)
        proposer.kill()
        proposer.wait()
        # Nothing can acknowledge the hint's `consider`, and the answer must not queue behind it.
        qtbot.keyClick(window, "4")
        click(3, "a")
        assert [record.answer for record in panel._outbox.unacknowledged] == ["a"]
        start(process("proposer", settings).command)
        for number, answer in [(4, "b"), (5, "tie"), (6, "a")]:
            click(number, answer)
        until(lambda: window.title.text() == "Finished" and window.pair_view.display)
        assert [given.answer for given in session.study.answers] == ["a", "b", "a", "b", "tie", "a"]
        assert [hint.kind for hint in session.study.answers[2].hints] == ["faster"]
        end = saved(settings)
        assert (end["finished"], end["judgments"]) == (True, 6)
        assert window.pair_view.display[0].a.gains == end["gains"] != end["start_gains"]

        # The window closes on the heels of a note and an undo, which have yet to be confirmed.
        session.note("the last word")
        qtbot.keyClick(window, "u")
        window.close()
        assert panel.flush(TIMEOUT_MS / 1000) == 0
    assert saved(settings)["judgments"] == 5


def test_ctrl_c_ends_a_further_panel_with_no_traceback(qtbot, start, node, namespace):
    starter = start([*HPL, "panel", "operator:=bob <b>", f"namespace:={namespace}"])
    listeners = partial(node.node.count_subscribers, "joy_bob_b")
    qtbot.waitUntil(lambda: listeners() == 1 or starter.poll() is not None, timeout=TIMEOUT_MS)
    (node,) = starter.children()
    for child in (node, starter):
        os.kill(child.pid, signal.SIGINT)
    _, errors = starter.communicate(timeout=TIMEOUT_MS / 1000)
    assert (starter.returncode, node.is_running()) == (130, False)
    assert "Traceback" not in errors


def test_a_further_panel_refuses_a_setting_of_the_study(hpl):
    run = hpl("panel", "seed:=1")
    assert run.returncode == 1
    assert "'seed' is not a setting of a panel" in run.stderr
