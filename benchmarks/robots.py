"""Take other people's URDFs through `hpl init` and `hpl tune`, and time the robot's calls."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import click
import numpy as np
import pybullet_data
from trust_logic import row, table

from hpl_ros import Task
from hpl_ros.judges.costs import make_taste
from hpl_ros.robot.draft.assessment import TRACKING_ERROR, tracking
from hpl_ros.robot.draft.search import draft_task
from hpl_ros.robot.spaces import make_space
from hpl_ros.robot.spec.task import TaskSpec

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


@main.command()
def speed():
    """Time each call in CPU milliseconds, at the shipped size and at ten times it."""
    arm = Task.load("arm")
    with TemporaryDirectory() as folder:
        Path(folder, "snake.urdf").write_text(snake(70))
        draft, drafting = timed(draft_task, Path(folder, "snake.urdf"))
    cases = [
        ("pendulum", Task.load("pendulum").record(), ["qr"], 300),
        ("arm", arm.record(), ["qr", "pd", "k", "motion"], 300),
        ("chain", Task.load("chain").record(), ["k", "qr"], 10),
        ("arm, 60 s", slowed(arm, 60), ["qr"], 30),
        ("70 joints", draft.task.record(), [None], 10),
        ("70 joints, 60 s", slowed(draft.task, 60), [None], 10),
    ]
    table("task", "space", "build", "perform", "candidates", "check", "preview", "preview/perform")
    for label, record, spaces, count in cases:
        task, building = timed(Task.from_record, record)
        task.perform(0 * task.start_gains)
        run, performing = timed(task.perform, task.start_gains)
        assert not run.aborted
        for name in spaces:
            space = make_space(task, name)
            spread = 0.5 * space.radius / np.sqrt(len(space.start))
            xs = np.random.default_rng(0).normal(0, spread, (count, len(space.start)))
            # Candidates that have been checked are remembered, so the preview gets others.
            checking, previewing = timed(space.feasible, xs)[1], timed(space.preview, -xs)[1]
            first, second = (
                [f"{1000 * seconds:.0f}" for seconds in pair]
                for pair in ((building, performing), (checking, previewing))
            )
            ratio = f"{previewing / count / performing:.3f}"
            row(label, name or task.spec.gains.space, *first, count, *second, ratio)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    click.echo(f"\nDrafting the 70-joint task: {drafting:.1f} s. Peak memory: {peak:.0f} MB.")


if __name__ == "__main__":
    main()
