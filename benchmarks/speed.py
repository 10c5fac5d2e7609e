"""Time every command and call, at the shipped size and at ten times it: docs/benchmarks/speed.md.

python benchmarks/speed.py [PART ...]
"""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import click
import numpy as np
from robots import slowed, snake
from trust_logic import row, table

from hpl_ros import Pair, Task, make_learner
from hpl_ros.cli.group import hpl as commands
from hpl_ros.common.files import shipped
from hpl_ros.starters.problems import make_oracle
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.archive import Archive
from hpl_ros.study.headless import tune
from hpl_ros.study.resume import open_study

HPL = [sys.executable, "-m", "hpl_ros"]
OVER_ROS = ["judge:=oracle", f"namespace:=/speed_{os.getpid()}"]
REPEATS = 3
RESUME = """
import sys
from hpl_ros.study.resume import open_study
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.headless import pairs
with open_study(*resolve({"study": sys.argv[1], "learner": sys.argv[2]}, "oracle")) as study:
    next(pairs(study, study.problem.runner))
    study.learner_state.question
"""
# A damped step response, whose frequency and damping depend on all of the parameters.
LAGS = """
import numpy as np
def run(parameters, seed):
    k, time = np.array([*parameters.values()]), np.linspace(0, 8, SAMPLES)
    rate, decay = 2 * k[::2].mean(), k[1::2].mean()
    error = np.exp(-decay * time) * np.cos(rate * time)
    return {"time": time, "y": 1 - error, "u": (rate**2 + decay**2) * error}
"""


def clocks():
    """Return the wall time, and the CPU time of this process and its finished children."""
    times = os.times()
    cpu = time.process_time() + times.children_user + times.children_system
    return np.array([time.perf_counter(), cpu])


def timed(call, *arguments, repeats=1):
    spans = []
    for _ in range(repeats):
        before = clocks()
        call(*arguments)
        spans.append(clocks() - before)
    return np.median(spans, axis=0)


def run(*words):
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def hpl(*words, repeats=1):
    return timed(run, *HPL, *words, repeats=repeats)


def heading(ratio):
    table("what", "wall, s", "CPU, s", ratio)


def show(what, span, base=None):
    ratio = "" if base is None else f"{span[1] / base[1]:.1f}"
    row(what, *(f"{seconds:.{5 if span[1] < 0.01 else 2}f}" for seconds in span), ratio)
    sys.stdout.flush()
    return span


def start():
    heading("over bare Python")
    bare = show("`python -c pass`", timed(run, sys.executable, "-c", "pass", repeats=10))
    for code in ("import hpl_ros", "from hpl_ros import make_learner", "from hpl_ros import Task"):
        show(f"`{code}`", timed(run, sys.executable, "-c", code, repeats=REPEATS), bare)
    show("`hpl --help`", hpl("--help", repeats=REPEATS), bare)
    for name in commands.commands:
        show(f"`hpl {name} --help`", hpl(name, "--help", repeats=REPEATS), bare)
    for line in (
        "check pendulum",
        "estimate pendulum",
        "locate --target 0.3 --accuracy 0.8",
        "needle rollout --learner sweep",
    ):
        show(f"`hpl {line}`", hpl(*line.split()), bare)


@cache
def stored(task, space, judgments):
    """Return the folder of an unfinished study, which keeps its performances as a person's does."""
    folder = f"{task}-{space}-{judgments}"
    given = {"task": task, "space": space, "learner": "gaussian", "judgments": judgments + 10}
    settings, problem = resolve(given | {"study": folder, "accuracy": 0.95})
    with open_study(settings, problem) as study:
        for count in tune(study, study.problem.runner, make_oracle(problem.task, settings)):
            if count == judgments:
                break
        study.save()
    return folder


def answered(learner, *told):
    learner.tell(*told)
    learner.best()
    return learner.ask()


def next_vector(name, dimension, judgments):
    """Time a learner that sees no motion, on a round bowl."""
    learner = make_learner(name, start=np.zeros(dimension), bounds=(-1, 1))
    pair, target, spans = learner.ask(), np.random.default_rng(0).uniform(-1, 1, dimension), []
    for _ in range(judgments):
        nearer = np.linalg.norm(pair.a - target) < np.linalg.norm(pair.b - target)
        before = clocks()
        pair = answered(learner, pair, "a" if nearer else "b")
        spans.append(clocks() - before)
    return np.median(spans[-10:], axis=0)


def next_taste(task, space, judgments):
    """Time `taste` on the last few pairs of a stored study, having told it the rest."""
    with Archive.read(stored(task, space, judgments)) as archive:
        start = archive.history.start
        tuning = archive.problem.tuning(start.x, archive.recall(start))
        learner = tuning.learner("taste", 0, judgments)
        judged = [each for each in archive.history.judgments if each.pair.kind == "ordinary"]
        spans = []
        for left, each in zip(reversed(range(len(judged))), judged, strict=True):
            pair = Pair(each.pair.a.x, each.pair.b.x, each.pair.a.scenario)
            told = pair, each.answer, archive.performances(each.pair)
            if left > REPEATS:
                learner.tell(*told)
            else:
                spans.append(timed(answered, learner, *told))
    return np.median(spans[1:], axis=0)


def learners():
    heading("over 30 judgments")
    for name, dimension in (("bisection", 1), ("gaussian", 16), ("sweep", 2000)):
        what = f"`{name}`, d = {dimension}"
        base = show(f"{what}, at 30", next_vector(name, dimension, 30))
        show(f"{what}, at 300", next_vector(name, dimension, 300), base)
    base = show("`taste`, pendulum, at 30", next_taste("pendulum", "qr", 30))
    show("`taste`, pendulum, at 300", next_taste("pendulum", "qr", 300), base)
    show("`taste`, the arm's 98 gains, at 30", next_taste("arm", "k", 30), base)
    show("`taste`, the arm's `motion`, at 30", next_taste("arm", "motion", 30), base)


def studies():
    heading("over `hpl tune`")
    for learner in ("gaussian", "auto"):
        words = ["pendulum", "judgments:=30", "seed:=1", f"learner:={learner}"]
        base = show(f"`hpl tune`, `{learner}`", hpl("tune", *words))
        show(f"`hpl launch`, `{learner}`", hpl("launch", *words, *OVER_ROS), base)


def files():
    def resume(folder, learner):
        return timed(run, sys.executable, "-c", RESUME, copytree(folder, folder + learner), learner)

    heading("over 30 judgments")
    for what, time_it in (
        ("resume, `gaussian`", lambda folder: resume(folder, "gaussian")),
        ("resume, `taste`", lambda folder: resume(folder, "taste")),
        ("`hpl status`", lambda folder: hpl("status", folder, repeats=REPEATS)),
        ("`hpl report`", lambda folder: hpl("report", folder)),
        ("`hpl export`", lambda folder: hpl("export", folder)),
    ):
        base = show(f"{what}, 30", time_it(stored("pendulum", "qr", 30)))
        show(f"{what}, 300", time_it(stored("pendulum", "qr", 300)), base)


def large():
    def short_study(what, file, base=None):
        before = clocks()
        settings, problem = resolve({"task": str(file), "judge": "oracle"})
        with open_study(settings, problem) as study:
            counts = tune(study, study.problem.runner, make_oracle(problem.task, settings))
            next(counts)
            first, later = clocks() - before, timed(next, counts, repeats=5)
        return (
            show(f"a study's first judgment, {what}", first, base and base[0]),
            show(f"each further one, {what}", later, base and base[1]),
        )

    heading("over the smaller size")
    drafting = checking = study = None
    for joints in (7, 70):
        urdf, file = Path(f"{joints}.urdf"), f"{joints}.yaml"
        urdf.write_text(snake(joints))
        drafting = show(f"`hpl init`, {joints} joints", hpl("init", urdf, "-o", file), drafting)
        checking = show(f"`hpl check`, {joints} joints", hpl("check", file), checking)
        study = short_study(f"{joints} joints", file, study)
    performing = study = None
    for duration in (6, 60):
        spec, file = slowed(Task.load("arm"), duration)["spec"], Path(f"{duration}s.yaml")
        spec["robot"]["urdf"] = str(shipped("urdf") / "arm.urdf")
        file.write_text(json.dumps(spec))
        task = Task.load(file)
        span = timed(task.perform, task.start_gains, repeats=REPEATS)
        performing = show(f"`perform`, the arm for {duration} s", span, performing)
        study = short_study(f"the arm for {duration} s", file, study)


def questions():
    def study(**given):
        settings, problem = resolve({"judge": "oracle", "oracle": "gentle"} | given)
        with open_study(settings, problem) as study:
            counts = tune(study, problem.runner, make_oracle(problem.task, settings))
            first = timed(lambda: [next(counts) for _ in range(3)])
            return first, timed(next, counts, repeats=7)

    heading("over plain pairs")
    first, base = study()
    show("a further pair", base)
    show("with a hint each", study(hints=1)[1], base)
    show("of four, with a hint each", study(choices=4, hints=1)[1], base)
    show("the first three judgments", first)
    for judgments in (30, 300):
        earlier = {"from": stored("pendulum", "qr", judgments), "space": "k"}
        before = clocks()
        later = study(**earlier)[1]
        show(
            f"`from:=` {judgments} in `qr`, and ten judgments", clocks() - before, first + 7 * base
        )
        show("a further pair", later, base)


def no_model():
    def study(what, parameters=3, samples=500, judgments=30, base=None):
        name = f"p{parameters}_{samples}_{judgments}"
        Path(f"{name}.py").write_text(LAGS.replace("SAMPLES", str(samples)))
        entries = [{"name": f"k{i}", "start": 1, "range": [0.2, 5]} for i in range(parameters)]
        trial = {"python": f"{name}.py:run", "preview": False, "workers": 1}
        signals = {"outputs": [{"name": "y", "reference": 1}], "efforts": ["u"]}
        task = {"parameters": entries, "trial": trial, "signals": signals}
        Path(f"{name}.yaml").write_text(json.dumps(task))
        span = hpl("tune", f"{name}.yaml", f"judgments:={judgments}", f"study:={name}")
        return show(f"`hpl tune`, {what}", span, base), name

    heading("over the smaller size")
    base, small = study("3 parameters, 500 samples, 30 judgments")
    study("30 parameters", parameters=30, base=base)
    study("5,000 samples", samples=5000, base=base)
    _, long = study("300 judgments", judgments=300, base=base)
    show("`hpl check`", hpl("check", f"{small}.yaml"))
    for command in ("status", "report", "export"):
        base = show(f"`hpl {command}`, 30", hpl(command, small))
        show(f"`hpl {command}`, 300", hpl(command, long), base)


def tools():
    def recording(seconds):
        task, file = Task.from_record(slowed(Task.load("arm"), seconds)), f"arm{seconds}.csv"
        run, joints = task.perform(task.start_gains), task.body.joints
        names = [f"{joint}{part}" for part in ("", "_velocity", "_effort") for joint in joints]
        table = np.column_stack([run.time, run.state, run.effort])
        np.savetxt(file, table, delimiter=",", header=",".join(["time", *names]), comments="")
        return file

    heading("over the smaller size")
    base = None
    for seconds in (6, 60):
        span = hpl("fit", "arm", recording(seconds), "--output", f"fitted{seconds}.yaml")
        base = show(f"`hpl fit`, the arm for {seconds} s", span, base)
    folder = stored("pendulum", "qr", 30)
    copies = [copytree(folder, f"compared{i}") for i in range(6)]
    base = show("`hpl compare`, 2 studies", hpl("compare", *copies[:2]))
    show("`hpl compare`, 6", hpl("compare", *copies), base)
    show("`hpl controller`", hpl("controller", "--output", "package"))


PARTS = {
    part.__name__: part
    for part in (start, learners, studies, files, large, questions, no_model, tools)
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in parts or PARTS:
            PARTS[part]()
    click.echo(f"\nLoad average: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
