"""Take other people's URDFs through `hpl init` and `hpl tune`, and time the robot's calls."""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import click
import numpy as np
import pybullet_data
from trust_logic import row, table

from hpl_ros import Task
from hpl_ros.common.files import shipped
from hpl_ros.judges.costs import make_taste
from hpl_ros.robot.draft.assessment import TRACKING_ERROR, tracking
from hpl_ros.robot.draft.search import draft_task
from hpl_ros.robot.spaces import make_space
from hpl_ros.robot.spec.task import TaskSpec
from hpl_ros.starters.problems import make_oracle
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.headless import tune
from hpl_ros.study.resume import open_study

BUNDLED = [
    "cartpole.urdf",
    "pendulum5.urdf",
    "kuka_iiwa/model.urdf",
    "franka_panda/panda.urdf",
    "xarm/xarm6_robot.urdf",
    "TwoJointRobot_w_fixedJoints.urdf",
]
EXAMPLES = [
    "ur_description/urdf/ur5_robot.urdf",
    "double_pendulum_description/urdf/double_pendulum.urdf",
]
DFKI = "data/system_identification/identified_parameters/design_C.1/model_1.1"
# Each one's repository, and its words for `hpl init`.
MAKERS = {
    "UR5e": ("Universal_Robots_ROS2_Description", "urdf/ur.urdf.xacro ur_type:=ur5e name:=ur5e"),
    "Franka FR3": ("franka_description", "robots/fr3/fr3.urdf.xacro"),
    "Kinova Gen3": ("ros2_kortex", "kortex_description/robots/gen3.xacro dof:=7"),
    "Gen3 with a 2F-85": ("ros2_kortex", "kortex_description/robots/gen3_2f85.urdf"),
    "xArm6": ("xarm_ros2", "xarm_description/urdf/xarm_device.urdf.xacro dof:=6 add_gripper:=true"),
    "Interbotix WX250S": (
        "interbotix_ros_manipulators",
        "interbotix_ros_xsarms/interbotix_xsarm_descriptions/urdf/wx250s.urdf.xacro",
    ),
    "OpenMANIPULATOR-X": (
        "open_manipulator",
        "open_manipulator_description/urdf/open_manipulator_x/open_manipulator_x.urdf.xacro",
    ),
    "SO-100": ("SO-ARM100", "Simulation/SO100/so100.urdf"),
    "SO-101": ("SO-ARM100", "Simulation/SO101/so101_new_calib.urdf"),
    "gz_ros2_control's pendulum": (
        "gz_ros2_control",
        "gz_ros2_control_demos/urdf/test_pendulum_effort.xacro.urdf --upright",
    ),
    "DFKI's acrobot": ("double_pendulum", f"{DFKI}/acrobot.urdf --upright"),
    "DFKI's pendubot": ("double_pendulum", f"{DFKI}/pendubot.urdf --upright"),
    "Upkie": ("upkie_description", "urdf/upkie.urdf"),
}
# No study performs with this noise.
FRESH_NOISE = 999


class Size(NamedTuple):
    """How much of a task is timed."""

    candidates: int
    judgments: int


SMALL = Size(candidates=100, judgments=30)
MEDIUM = Size(candidates=10, judgments=30)
LARGE = Size(candidates=4, judgments=12)
LARGEST = Size(candidates=4, judgments=4)

examples_option = click.option(
    "--examples",
    type=click.Path(exists=True, path_type=Path),
    help="The folder `robots` of the example-robot-data package.",
)


@click.group()
def main():
    """Print the tables of docs/benchmarks/robots.md."""


def hpl(*words):
    command = [sys.executable, "-m", "hpl_ros", *map(str, words)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True)


def robots(examples):
    """Yield each robot's label and its URDF."""
    for folder, files in ((pybullet_data.getDataPath(), BUNDLED), (examples, EXAMPLES)):
        for file in files if folder else []:
            yield f"`{file.split('/urdf/')[-1]}`", Path(folder, file)


def cpu_of(*words):
    """Run an `hpl` command, and return its CPU seconds."""
    before = sum(os.times()[2:4])
    hpl(*words)
    return sum(os.times()[2:4]) - before


def tracking_error(task, run):
    """Return the worst driven joint's error as a share of its move, as `hpl init` measures it."""
    return "aborted" if run.aborted else f"{TRACKING_ERROR * tracking(task, run).ratio:.0%}"


@main.command()
@click.argument("clones", type=click.Path(exists=True, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(list(MAKERS)))
@click.option("--judgments", default=6)
@click.option("--seed", default=1)
def makers(clones, only, judgments, seed):
    """Draft a task for each maker's robot, and tune it with no editing."""
    errors, times = ("start's error", "result's error"), ("init, s", "study, s")
    table("robot", "K", "Hz", "judgments", *errors, "cost", "aborts", *times)
    for label in only or MAKERS:
        repository, (urdf, *options) = MAKERS[label][0], MAKERS[label][1].split()
        with TemporaryDirectory() as folder:
            file, study = Path(folder, "task.yaml"), Path(folder, "study")
            drafting = cpu_of("init", clones / repository / urdf, *options, "--output", file)
            tuning = cpu_of(
                "tune", file, f"judgments:={judgments}", f"seed:={seed}", f"study:={study}"
            )
            status, task = json.loads(hpl("status", study, "--json").stdout), Task.load(file)
        cost = make_taste("quadratic", task.perform(task.start_gains), seed)
        start, best = (task.perform(k, FRESH_NOISE) for k in (task.start_gains, status["gains"]))
        size = " x ".join(map(str, task.start_gains.shape)), f"{task.spec.robot.rate:g}"
        tracked = (tracking_error(task, run) for run in (start, best))
        outcome = f"{cost(best) / cost(start):.2f}", status["aborts"]
        row(label, *size, judgments, *tracked, *outcome, f"{drafting:.0f}", f"{tuning:.0f}")


@main.command()
@examples_option
def energy(examples):
    """Let each robot fall for 4 s with no effort, and with a little damping if it has none."""
    table("robot", "energy lost, J", "largest rise in 0.25 s, J")
    for label, urdf in robots(examples):
        draft = draft_task(urdf)
        damped = draft.data | {"drive": {"back_emf": 0.1, "friction": 0}}
        task = Task("passive", TaskSpec.parse(damped, label), draft.task.urdf)
        body, joints = task.body, len(task.body.joints)
        task.physics().reset(np.full((2 * joints, 1), 0.4))
        states = [task.physics().step(np.zeros((joints, 1)))[:, 0] for _ in range(961)]
        qs, vs = np.hsplit(np.array(states), 2)
        gravity = np.array([body.dynamics.inverse_dynamics(body.at_rest(q), 0 * q) for q in qs])
        lifting = np.sum((gravity[1:] + gravity[:-1]) / 2 * np.diff(qs, axis=0), axis=1)
        kinetic = [
            v @ body.dynamics.world.mass_matrix(q) @ v / 2 for q, v in zip(qs, vs, strict=True)
        ]
        total = kinetic + np.append(0, np.cumsum(lifting))
        row(label, f"{total[0] - total[-1]:.3g}", f"{max(0, np.diff(total[::60]).max()):.2g}")


def timed(call, *arguments):
    before = time.process_time()
    result = call(*arguments)
    return result, time.process_time() - before


def snake(joints):
    """Return the URDF of a hanging chain whose axes alternate."""
    parts = (
        f'<joint name="j{i}" type="revolute"><parent link="l{i}"/><child link="l{i + 1}"/>'
        f'<origin xyz="0 0 -0.05"/><axis xyz="{i % 2} {1 - i % 2} 0"/><dynamics damping="0.05"/>'
        '<limit lower="-1.5" upper="1.5" effort="500" velocity="3"/></joint>'
        f'<link name="l{i + 1}"><inertial><origin xyz="0 0 -0.025"/><mass value="0.2"/>'
        '<inertia ixx="0.0002" iyy="0.0002" izz="0.0001"/></inertial></link>'
        for i in range(joints)
    )
    return f'<robot name="snake"><link name="l0"/>{"".join(parts)}</robot>'


def slowed(task, duration):
    """Return the task's record with its moves spread over a longer manoeuvre."""
    record = task.record()
    manoeuvre = record["spec"]["manoeuvre"]
    factor, manoeuvre["duration"] = duration / manoeuvre["duration"], duration
    for move in manoeuvre["moves"]:
        move["at"], move["over"] = factor * move["at"], factor * move["over"]
    return record


def timed_tasks(folder):
    """Write the tasks of the speed tables. Return each one's label, file, spaces and size."""

    def written(name, record, urdf, **robot):
        record["spec"]["robot"] |= {"urdf": str(urdf), **robot}
        Path(folder, name).write_text(json.dumps(record["spec"]))
        return Path(folder, name)

    arm, arm_urdf = Task.load("arm"), shipped("urdf") / "arm.urdf"
    long_urdf = Path(folder, "snake.urdf")
    long_urdf.write_text(snake(70))
    long = draft_task(long_urdf).task
    fast_arm = written("fast.yaml", slowed(arm, 60), arm_urdf, rate=1000)
    return [
        ("pendulum", "pendulum", ["qr"], SMALL),
        ("arm", "arm", ["qr", "pd", "k", "motion"], SMALL),
        ("chain", "chain", ["k", "qr"], MEDIUM),
        ("arm, 60 s", written("slow.yaml", slowed(arm, 60), arm_urdf), ["qr"], MEDIUM),
        ("arm, 60 s, 1 kHz", fast_arm, ["qr"], MEDIUM),
        ("70 joints", written("long.yaml", long.record(), long_urdf), ["pd"], LARGE),
        ("70 joints, 60 s", written("both.yaml", slowed(long, 60), long_urdf), ["pd"], LARGEST),
    ]


def study_costs(file, space, judgments, folder):
    """Run a study. Return the CPU seconds up to each judgment, and the process's peak megabytes."""
    given = {"task": str(file), "space": space, "judgments": judgments, "seed": 1}
    clock = [time.process_time()]
    settings, problem = resolve(given | {"study": folder}, "oracle")
    with open_study(settings, problem) as study:
        oracle = make_oracle(problem.task, settings)
        clock += [time.process_time() for _ in tune(study, study.problem.runner, oracle)]
    # Unlike getrusage, this does not count the parent's memory.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return np.diff(clock), int(peak) / 1024


@main.command()
@click.option("--only", multiple=True, help="A task's label in the table.")
@click.option("--judgments", type=int, help="Instead of each task's own number.")
def pairs(only, judgments):
    """Run a whole study of each task in a fresh process, and give its CPU seconds and memory."""
    times = "first pair, s", "median pair, s", "mean pair, s"
    table("task", "space", "judgments", *times, "peak memory, MB")
    with TemporaryDirectory() as folder:
        for label, file, spaces, size in timed_tasks(folder):
            for space in spaces if label in only or not only else ():
                count = judgments or size.judgments
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    study = file, space, count, f"{folder}/{label} {space}"
                    (first, *later), peak = fresh.submit(study_costs, *study).result()
                seconds = f"{first:.1f}", f"{np.median(later):.2f}", f"{np.mean(later):.2f}"
                row(label, space, count, *seconds, f"{peak:.0f}")


@main.command()
def speed():
    """Time each call in CPU milliseconds, at the shipped size and at ten times it."""
    table("task", "space", "build", "perform", "candidates", "check them", "preview them")
    with TemporaryDirectory() as folder:
        for label, file, spaces, size in timed_tasks(folder):
            task, building = timed(Task.load, file)
            task.physics()
            run, performing = timed(task.perform, task.start_gains)
            assert not run.aborted
            for name in spaces:
                space, count = make_space(task, name), size.candidates
                spread = 0.5 * space.radius / np.sqrt(len(space.start))
                xs = np.random.default_rng(0).normal(0, spread, (count, len(space.start)))
                # Candidates that have been checked are remembered, so the preview gets others.
                checking, previewing = timed(space.feasible, xs)[1], timed(space.preview, -xs)[1]
                first, second = (
                    [f"{1000 * seconds:.0f}" for seconds in pair]
                    for pair in ((building, performing), (checking, previewing))
                )
                row(label, name, *first, count, *second)


if __name__ == "__main__":
    main()
