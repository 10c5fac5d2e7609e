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
