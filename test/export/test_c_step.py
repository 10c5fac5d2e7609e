"""The compiled header against the Python controller, over whole performances."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hpl_ros import Task, make_space
from hpl_ros.common.files import read_yaml, shipped
from hpl_ros.export.c_header import write_header
from hpl_ros.export.gains_file import GainsFile, linear_form
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.simulation.rollout import simulate
from hpl_ros.robot.spec.task import TaskSpec
from hpl_ros.trial import Trial

LIBRARY = """
#include "gains.h"
static double memory[HPL_MEMORY];
void reset(void) { hpl_reset(&HPL_CONTROLLER, memory); }
int step(int rolled_back, const double *y, const double *r, const double *ff, double *u) {
    return hpl_step(rolled_back ? &HPL_START_CONTROLLER : &HPL_CONTROLLER, memory, y, r, ff, u);
}
"""
ROD = """<robot name="rod"><link name="base"/>
<link name="rod"><inertial><origin xyz="0 0 -0.2"/><mass value="1"/>
  <inertia ixx="0.02" iyy="0.02" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="continuous"><parent link="base"/><child link="rod"/><axis xyz="0 1 0"/>
  <limit effort="3" velocity="50"/></joint></robot>"""
# A turn away from its reference, with a step that saturates the motor.
TURNED = {"duration": 2, "offset": 6.2, "moves": [{"at": 0.2, "to": 0.8}]}
PID = {"p": 12, "i": 30, "d": 1.2, "i_clamp": 0.8, "tracking_time_constant": 0.1}


def rod(gains, manoeuvre=TURNED, **sensors):
    spec = {
        "robot": {"urdf": "rod.urdf"},
        "drive": {"lag": 0.004, "delay": 0.004},
        "sensors": {"position_noise": 1e-4, "velocity_noise": 0.01} | sensors,
        "manoeuvre": manoeuvre,
        "gains": gains,
    }
    return Task("rod", TaskSpec.parse(spec, "rod"), ROD)


def pendulum(name="pendulum", **changes):
    data = read_yaml(shipped("config") / f"{name}.yaml")
    data |= {key: data.get(key, {}) | changes[key] for key in changes}
    return Task(name, TaskSpec.parse(data, name), (shipped("urdf") / f"{name}.urdf").read_text())


def mixed_output():
    spec = {
        "robot": {"a": [[0, 1], [-4, -1]], "b": [[0], [2]], "c": [[1, 0.2]]},
        "sensors": {"measured": ["y1"], "position_noise": 1e-3},
        "manoeuvre": {"duration": 2, "moves": [{"at": 0.1, "over": 0.5, "to": 1}]},
        "gains": {"q": 50, "r": 1, "integral": ["y1"]},
    }
    return Task("mixed", TaskSpec.parse(spec, "mixed"), None)


SMOOTH = TURNED | {"moves": [{"at": 0.2, "over": 0.6, "to": 0.8}]}
KINDS = {
    "state feedback": pendulum,
    "differenced and filtered": lambda: pendulum("furuta"),
    "filtered": lambda: rod({"pd": {"p": 12, "d": 1.2}}, velocity_filter=30),
    **{
        strategy: lambda strategy=strategy: rod({"pid": PID | {"antiwindup_strategy": strategy}})
        for strategy in ("legacy", "none", "conditional_integration", "back_calculation")
    },
    "integral": lambda: pendulum(gains={"integral": ["cart_x", "cart_y"]}, limits={"effort": 6}),
    "observer": lambda: pendulum(
        sensors={"measured": ["cart_x", "cart_y", "pole_x", "pole_y"]},
        gains={"observer": {"tune": True}},
    ),
    **{
        f"observer, {kind}": lambda kind=kind: rod(
            {"pid": PID, "feedforward": kind}, SMOOTH, measured=["j"]
        )
        for kind in ("gravity", "dynamics", "none")
    },
    "an output that is no state": mixed_output,
}


class Compiled:
    """A task's header, for its start and for other gains."""

    def __init__(self, task, folder):
        if not shutil.which("cc"):
            pytest.skip("there is no cc on PATH")
        space = make_space(task)
        self.gains = space.gains(np.full((1, len(space.start)), 0.2))[0]
        best, start = (
            GainsFile.of(task, Trial(ControllerParams(k), 0))
            for k in (self.gains, task.start_gains)
        )
        best.write_yaml(folder / "gains.yaml")
        self.file = GainsFile.read(folder / "gains.yaml")
        write_header(folder / "gains.h", self.file, start)
        (folder / "step.c").write_text(LIBRARY)
        flags = "-std=c89 -O2 -Wall -Wextra -Werror -pedantic -shared -fPIC"
        subprocess.run(["cc", *flags.split(), "step.c", "-o", "step.so"], cwd=folder, check=True)
        self._library = ctypes.CDLL(str(folder / "step.so"))
        self._library.reset()

    def step(self, *columns, rolled_back=False):
        arrays = [np.array(column, dtype=float).ravel() for column in columns]
        arrays.append(np.zeros(len(self.gains)))
        done = self._library.step(rolled_back, *(array.ctypes for array in arrays))
        return arrays[-1] if done else None


class Both:
    """Runs the Python controller, and the C step beside it. Half way, both go back to the start."""

    count = 1

    def __init__(self, task, compiled):
        self._task, self._compiled = task, compiled
        self._python, self.commands = task.controller(compiled.gains[None]), []

    def settle(self, load):
        """The C step begins with no integral."""
        return 0 * load

    def update(self, measured, *rest):
        rolled_back = len(self.commands) > len(self._task.plan().time) / 2
        if rolled_back:
            self._python.set_gains(self._task.start_gains[None])
        sensed = np.full(measured.shape, np.nan)
        sensed[self._task.structure.measured] = measured[self._task.structure.measured]
        self.commands.append(self._compiled.step(sensed, *rest, rolled_back=rolled_back))
        return self._python.update(sensed, *rest)


@pytest.mark.parametrize("kind", KINDS)
def test_the_c_step_matches_python_over_a_whole_performance(kind, tmp_path):
    task = KINDS[kind]()
    compiled = Compiled(task, tmp_path)
    both = Both(task, compiled)
    (run,) = simulate(task.body, [task.plan()], task.physics(), both, np.random.default_rng(0))
    assert run.aborted is None
    assert_allclose(both.commands, run.effort, rtol=0, atol=1e-9)
    assert np.array_equal(compiled.file.controller.gains, compiled.gains)
    if kind in ("legacy", "none", "conditional_integration", "back_calculation", "integral"):
        assert (np.abs(run.effort) == task.body.limits.effort).any()


def test_the_c_step_refuses_nan_and_is_not_corrupted_by_it(tmp_path):
    compiled = Compiled(rod({"pid": PID}), tmp_path)
    assert compiled.step([np.nan, 0], [0, 0], [0]) is None
    p, _, i = compiled.gains[0]
    assert compiled.step([0, 0], [0.01, 0], [0.5]) == pytest.approx(0.5 + 0.01 * (p + i / 240))


@pytest.mark.parametrize("kind", ["state feedback", "differenced and filtered", "legacy", "none"])
def test_the_exported_linear_system_gives_the_c_steps_commands(kind, tmp_path):
    task = KINDS[kind]()
    compiled = Compiled(task, tmp_path)
    compiled.file.write_numpy(tmp_path / "gains.npz", linear_form(task, compiled.gains))
    with np.load(tmp_path / "gains.npz") as file:
        a, b, c, d = (file[f"controller_{key}"] for key in "ABCD")
    errors = 1e-4 * np.random.default_rng(0).normal(size=(30, b.shape[1]))
    errors[0], state = 0, np.zeros(len(a))
    for error in errors:
        command = compiled.step(error, 0 * error, np.zeros(len(c)))
        assert_allclose(command, c @ state + d @ error, atol=1e-12)
        state = a @ state + b @ error
    assert GainsFile.read(tmp_path / "gains.npz") == compiled.file
