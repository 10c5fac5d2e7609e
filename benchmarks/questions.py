"""How few questions and runs a study needs: the figures of docs/benchmarks/questions.md.

\b
python benchmarks/questions.py --run "30 pairs" --run "12 of four, hints"    runs these
python benchmarks/questions.py                   prints only what benchmarks/results/ holds

A saved study is not run again. Delete its line of the results to repeat it.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import logging
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

from hpl_ros import Task
from hpl_ros.bench import RunResult, Suite, Summary
from hpl_ros.bench.run import HUMAN_JUDGE
from hpl_ros.bench.summary import markdown
from hpl_ros.feedback import SIDES
from hpl_ros.judges.oracle import WRONG_HINTS, Oracle
from hpl_ros.judges.perception import visible_difference
from hpl_ros.learners.taste.initial_design import InitialDesign
from hpl_ros.robot.problem import RobotProblem
from hpl_ros.robot.spaces import make_space
from hpl_ros.study.headless import pairs
from hpl_ros.study.resume import open_study
from hpl_ros.study.settings import Settings

RESULTS = Path(__file__).resolve().parent / "results"
SPACES = ("qr", "k")
CLOSE_ENOUGH = 0.1  # in regret, between stopping when it is suggested and going on


@dataclass(frozen=True)
class Plan:
    """One way to run a study.

    Attributes:
        against: the plan that it is compared with.
        robot: "live" shows only the motions that the task spells out, as on hardware.
        carried: it starts `from:=` a study of 30 pairs in the other space, by the same judge.
    """

    judgments: int
    against: str = "30 pairs"
    choices: int = 2
    hints: float = 0.0
    wrong_hints: float = WRONG_HINTS
    robot: str = "sim"
    reuse: int = 0
    carried: bool = False


PLANS = {
    "30 pairs": Plan(30, against=""),
    "18 pairs": Plan(18),
    "18 pairs, hints": Plan(18, hints=0.5),
    "18 pairs, wrong hints": Plan(18, "18 pairs", hints=0.5, wrong_hints=1),
    "12 of four, hints": Plan(12, choices=4, hints=0.5),
    "15 pairs, carried taste": Plan(15, carried=True),
    "robot, both sides run": Plan(30, against="", robot="live"),
    "robot, with recordings": Plan(
        30, "robot, both sides run", robot="live", reuse=Settings().reuse
    ),
    "100 pairs": Plan(100),
}


def run_study(problem, plan, folder=None):
    """Return a whole study's figures. Checks and the closing pair count as questions."""
    settings = Settings(
        judge="oracle",
        judgments=plan.judgments,
        choices=plan.choices,
        reuse=plan.reuse,
        seed=problem.seed,
    )
    judge = HUMAN_JUDGE.copy(update={"hints": plan.hints})
    oracle = Oracle(problem.cost, judge, problem.seed, True, plan.wrong_hints)
    tuned, found = RobotProblem(problem.space, plan.robot), defaultdict(list)

    def perform(trial):
        found["runs"].append(trial.key)
        return tuned.runner(trial)

    with tempfile.TemporaryDirectory() as earlier:
        if plan.carried:
            other = make_space(problem.space.task, SPACES[problem.space.name == SPACES[0]])
            run_study(replace(problem, space=other, seed=problem.seed + 10**6), Plan(30), earlier)
        paths = {"study": folder, "earlier": earlier if plan.carried else None}
        with open_study(settings.copy(update=paths), tuned) as study:
            for pair in pairs(study, perform):
                runs = study.store.performances(pair)
                feedback = oracle.feedback(pair.number, *runs)
                found["clips"] += runs
                if pair.kind == "ordinary":
                    note_question(found, problem, study, runs, feedback)
                study.store.judge(pair, feedback, "oracle", simulated=True)
            x = study.result.x
    return {
        "problem": problem.name,
        "kind": problem.kind,
        "regret": None if folder else round(problem.regret_at(np.array(x)), 4),
        "runs": len(found["runs"]),
        "clips": len(found["clips"]),
        "alike": [sum(found["alike"]), len(found["alike"])],
        "named": bool(any(found["named"][-1:])),
        "suggested": next(iter(found["suggested"]), None),
        "answers": found["answers"] if plan == PLANS["30 pairs"] else [],
    }


def note_question(found, problem, study, runs, feedback):
    found["alike"] += [
        visible_difference(*two) < HUMAN_JUDGE.sight for two in combinations(runs, 2)
    ]
    outlook = study.learner_state.outlook
    found["named"].append(bool(outlook.cares))
    if outlook.enough and not found["suggested"] and study.settings.judgments >= 100:
        regret = problem.regret_at(study.recommendation())
        found["suggested"].append([study.history.timeline.count, round(regret, 4)])
    costs = np.log([problem.cost(run) for run in runs])
    wrong = feedback.choice and int(SIDES.index(feedback.choice) != costs.argmin())
    found["answers"].append([round(float(np.ptp(costs)), 3), round(feedback.seconds, 1), wrong])


def shared_design():
    """A learner's first sample depends on the seed alone, so one problem's plans share it."""
    designs, build = {}, InitialDesign.of

    def of(search, rounds):
        key = search.seed, search.dimension, tuple(search.predictor.shown)
        if key not in designs:
            designs[key] = build(search, rounds)
        return designs[key]

    return patch.object(InitialDesign, "of", of)


def summary(studies):
    return Summary.of(
        RunResult(each["problem"], each["kind"], 0, {0: each["regret"]}, 0, 0) for each in studies
    )


def regret_table(saved):
    heading = ["space", "study", "problems", "regret", "ratio", "better", "clips", "runs", "alike"]
    rows, peer = [heading], json.loads((RESULTS / "bope.json").read_text())
    for space in SPACES:
        for name, plan in PLANS.items():
            if not (studies := saved[space, name]):
                continue
            own, alike = summary(studies), np.sum([each["alike"] for each in studies], axis=0)
            rows.append(
                [
                    f"`{space}`",
                    name,
                    str(len(studies)),
                    str(own.regret(0)),
                    str(own.ratio(0, summary(saved[space, plan.against]), 0))
                    if saved[space, plan.against]
                    else "",
                    str(sum(each["regret"] < 1 for each in studies)),
                    *(
                        f"{np.mean([each[key] for each in studies]):.0f}"
                        for key in ("clips", "runs")
                    ),
                    f"{alike[0] / alike[1]:.1%}",
                ]
            )
        bope = summary(
            each | {"regret": float(each["regrets"]["30"] or "inf")} for each in peer[space]
        )
        ratio = bope.ratio(0, summary(saved[space, "30 pairs"]), 0)
        better = sum(each.regrets[0] < 1 for each in bope.trials)
        cells = [len(bope.trials), bope.regret(0), ratio, better, "", "", ""]
        rows.append([f"`{space}`", "BOPE, 30 pairs", *map(str, cells)])
    return markdown(rows)


def stopping_lines(studies):
    counts = [each["suggested"][0] if each["suggested"] else 100 for each in studies]
    close = sum(
        not each["suggested"] or each["suggested"][1] - each["regret"] <= CLOSE_ENOUGH
        for each in studies
    )
    yield f"Stopping when suggested is within {CLOSE_ENOUGH} of going on: {close} of {len(counts)}"
    yield f"The median suggestion: {np.median(counts):g}; none in {counts.count(100)} studies"


def judge_lines(studies):
    answers = np.array([answer for each in studies for answer in each["answers"]], dtype=float)
    decided = answers[~np.isnan(answers[:, 2])]
    for column, order in enumerate(("closeness", "speed")):
        quarters = np.array_split(decided[np.argsort(decided[:, column]), 2], 4)
        yield f"The judge's errors by {order}: " + ", ".join(f"{q.mean():.0%}" for q in quarters)
    yield f"Its ties: {1 - len(decided) / len(answers):.0%}"
    yield f"Its median time: {np.median(answers[:, 1]):.1f} s"
    yield f"A taste is named at the end: {sum(each['named'] for each in studies)} of {len(studies)}"


def read(path):
    saved = defaultdict(list)
    for each in map(json.loads, path.read_text().splitlines() if path.exists() else ()):
        saved[each["space"], each["plan"]].append(each)
    return saved


@click.command(help=__doc__)
@click.option("--run", "names", multiple=True, type=click.Choice(list(PLANS)))
@click.option("--space", "spaces", multiple=True, type=click.Choice(SPACES), default=SPACES)
@click.option("--problems", type=click.IntRange(min=1), default=60)
@click.option("--output", type=Path, default=RESULTS / "questions.jsonl")
def main(names, spaces, problems, output):
    logging.disable(logging.WARNING)
    task, saved = Task.load("pendulum"), read(output)
    suites = {space: Suite(task, space, "reported", RESULTS / "optima") for space in spaces}
    for index in range(problems if names else 0):
        for space, suite in suites.items():
            done = {
                n for n in names for e in saved[space, n] if e["problem"] == suite.name_of(index)
            }
            with shared_design():
                for name in (name for name in names if name not in done):
                    study = {"space": space, "plan": name} | run_study(suite[index], PLANS[name])
                    with output.open("a") as file:
                        file.write(json.dumps(study, separators=(",", ":")) + "\n")
    saved = read(output)
    print(
        regret_table(saved),
        *judge_lines(saved["qr", "30 pairs"] + saved["k", "30 pairs"]),
        sep="\n",
    )
    if long := saved["qr", "100 pairs"] + saved["k", "100 pairs"]:
        print(*stopping_lines(long), sep="\n")


if __name__ == "__main__":
    main()
