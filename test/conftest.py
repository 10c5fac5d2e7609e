import os
import subprocess
import sys
from uuid import uuid4

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_collection_modifyitems(config, items):
    """rosdep has no key for pytest-qt, so `colcon test` may have to do without it."""
    for item in items:
        if "qapp" in item.fixturenames or "qtbot" in item.fixturenames:
            absent = not config.pluginmanager.hasplugin("pytest-qt")
            item.add_marker(pytest.mark.skipif(absent, reason="pytest-qt is not installed"))


@pytest.fixture
def hpl(tmp_path):
    """Run the real command in a scratch folder."""

    def run(*words):
        command = [sys.executable, "-m", "hpl_ros", *map(str, words)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)

    return run


@pytest.fixture
def namespace():
    """A ROS namespace that no other test shares."""
    return f"/test_{uuid4().hex[:12]}"
