import json
import os
import shutil
import subprocess
import sys
from uuid import uuid4
from xml.sax.saxutils import quoteattr

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
# Tests that run side by side must not hear each other's /clock, which has no namespace.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    domain = int(os.environ.get("ROS_DOMAIN_ID") or 0) + int(worker.removeprefix("gw"))
    os.environ["ROS_DOMAIN_ID"] = str(domain % 100)
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

# These import NumPy, which reads the number of threads once.
from hpl_ros.feedback import Feedback
from hpl_ros.starters.problems import make_oracle
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.headless import pairs
from hpl_ros.study.resume import open_study

LINK = """<link name="{name}"><inertial><mass value="1"/>
<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
<visual><geometry><box size="0.2 0.2 0.1"/></geometry></visual></link>"""
JOINT = """<joint name={name} type="prismatic"><parent link="{parent}"/><child link="{child}"/>
<origin xyz="0 0 0.1"/><axis xyz="{axis}"/>
<limit lower="-2" upper="2" effort="50" velocity="10"/></joint>"""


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


def write_gantry(folder, joints=("x", "y"), name="gantry", extra="", **changes):
    """Write a task for two sliding blocks, and return its path."""
    parts = [LINK.format(name=link) for link in ("base", "first", "second")] + [
        JOINT.format(name=quoteattr(joints[0]), parent="base", child="first", axis="1 0 0"),
        JOINT.format(name=quoteattr(joints[1]), parent="first", child="second", axis="0 1 0"),
    ]
    (folder / "gantry.urdf").write_text(f'<robot name="gantry">{"".join(parts)}{extra}</robot>')
    task = {
        "robot": {"urdf": "gantry.urdf", "rate": 50},
        "sensors": {"position_noise": 0.001, "velocity": "differenced", "velocity_filter": 12},
        "manoeuvre": {"duration": 2, "moves": [{"at": 0.1, "over": 0.8, "to": 0.5}]},
        "closing_manoeuvre": {"duration": 1.5, "moves": [{"at": 0, "over": 0.7, "to": -0.4}]},
        "gains": {"space": "pd", "pd": {"p": 20, "d": 6}},
    }
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(task | changes))
    return path


def run_study(task, folder, stop_after=None, operator="oracle", notes=(), answer=None, **settings):
    """Run a study, in which `answer(pair, truth)` may overrule the oracle."""
    given = {"task": str(task), "study": str(folder), "judge": "oracle", "learner": "gaussian"}
    with open_study(*resolve(given | {"judgments": 10} | settings)) as study:
        oracle = make_oracle(study.problem.task, study.settings)
        for note in notes:
            study.store.note(operator, note)
        for done, pair in enumerate(pairs(study, study.problem.runner)):
            if done == stop_after:
                break
            truth = oracle.judge(pair.number, *study.store.performances(pair))
            study.store.judge(
                pair, Feedback(answer(pair, truth) if answer else truth), operator, simulated=True
            )
        study.save()
    return folder


@pytest.fixture
def gantry_study(tmp_path):
    """Run a study of the gantry. `task` changes its file; all else goes to `run_study`."""

    def run(folder="study", task=None, **options):
        return run_study(write_gantry(tmp_path, **task or {}), tmp_path / folder, **options)

    return run


@pytest.fixture(scope="session")
def awkward():
    """Text that would be markup, a formula, or the end of a comment or of a string."""
    return {
        "task": "<b>=1+1",
        "joints": ["</script><b>é", '=1+1*/"\\??/'],
        "operator": "=1+1<script>alert(1)</script>",
        "notes": ["<script>console.error(1)</script><b>bold</b> */", " @SUM(A1);=2+2\nnext"],
    }


@pytest.fixture(scope="session")
def _awkward_study(tmp_path_factory, awkward):
    folder = tmp_path_factory.mktemp("awkward")
    task = write_gantry(folder, awkward["joints"], awkward["task"])
    return run_study(
        task,
        folder / "study",
        operator=awkward["operator"],
        notes=awkward["notes"],
        answer=lambda pair, truth: pair.first if pair.kind == "closing" else truth,
    )


@pytest.fixture
def study(_awkward_study, tmp_path):
    """A finished pd study with a winner, in which every name and note is awkward."""
    return shutil.copytree(_awkward_study, tmp_path / "awkward")
