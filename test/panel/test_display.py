"""The window on a real X server, where a menu is a window too, and grabs the keyboard."""

import os
import subprocess
import sys
from shutil import which

import pytest

OPERATOR = """
import subprocess
from PyQt5.QtWidgets import QApplication
from hpl_ros import Task
from hpl_ros.panel.application import make_application, run_window
from hpl_ros.panel.hardware_bar import LiveBar
from hpl_ros.judging.scenes import make_scene
from hpl_ros.judging.session import Session
from hpl_ros.panel.window import Window
from hpl_ros.study.messages import Live

application, calls = make_application(), []
window = Window(Session("ada", lambda record: "id"), "/hpl")
window.set_scene(make_scene(Task.load("pendulum").record()))
bar = LiveBar(window, calls.append, print)
bar.on_live(Live(robot="rehearsal", phase="holding"))

def operate():
    while not window.windowHandle().isExposed():
        yield
    window.pair_view.plots[0].menu.showPopup()
    yield
    assert QApplication.activePopupWidget()
    subprocess.run(["xdotool", "key", "Escape"], check=True)
    while QApplication.activePopupWidget():
        yield
    yield
    yield True

steps = operate()
run_window(window, lambda: next(steps, True))
print(calls)
"""


@pytest.mark.skipif(not (which("xvfb-run") and which("xdotool")), reason="needs Xvfb and xdotool")
def test_a_plots_menu_opens_and_esc_still_stops_the_robot():
    done = subprocess.run(
        ["xvfb-run", "--auto-servernum", sys.executable, "-c", OPERATOR],
        env=os.environ | {"QT_QPA_PLATFORM": "xcb"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("['stop']\n")
