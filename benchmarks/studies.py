"""Whole pendulum studies, with every check and closing pair counted: docs/benchmarks/studies.md.

python benchmarks/studies.py [PART ...] [--studies 100] [--workers 2]
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import logging
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import click
import numpy as np
from joblib import Memory, Parallel, delayed

from hpl_ros import Task
from hpl_ros.bench import Suite
from hpl_ros.feedback import Feedback
from hpl_ros.judges.noise_model import JudgeNoise
from hpl_ros.judges.oracle import Oracle
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.headless import pairs
from hpl_ros.study.resume import open_study

RESULTS = Path(__file__).resolve().parent / "results"
# Problems on which nothing was tuned. The learners are compared on those before them.
FOR_TRUST = range(60, 160)


@dataclass
class Outcome:
    """`first` has the count at which each verdict on the last judge was first reached."""

    problem: str
    kind: str
    regret: float = np.nan
    checks: int = 0
    aborts: int = 0
    verdicts: tuple = ()
    first: dict = field(default_factory=dict)


def run(name, index, judges, judgments, learner, together):
    """Run one study. Its judges take turns, or with `together` all answer every pair."""
    logging.disable(logging.WARNING)
    problem = Suite(Task.load("pendulum"), "qr", name, RESULTS / "optima")[index]
    seed, outcome = problem.seed, Outcome(problem.name, problem.kind)
    oracles = [Oracle(problem.cost, judge, seed + 10**6 * n) for n, judge in enumerate(judges)]
    given = {"space": "qr", "seed": seed, "judgments": judgments, "learner": learner}
    with (
        tempfile.TemporaryDirectory() as folder,
        open_study(*resolve(given | {"study": folder, "judge": "oracle"})) as study,
    ):
        for pair in pairs(study, study.problem.runner):
            for n in range(len(judges)) if together else [(pair.number - 1) % len(judges)]:
                answer = oracles[n].judge(pair.number, *study.store.performances(pair))
                study.store.judge(pair, Feedback(answer), str(n), simulated=True)
            operators = study.store.reliability.operators
            if last := operators.get(str(len(judges) - 1)):
                outcome.first.setdefault(last.trust.verdict, study.history.timeline.count)
        outcome.regret = problem.regret(study.result.parameters["gains"])
        outcome.checks = sum(each.pair.kind == "check" for each in study.history.judgments)
        outcome.aborts = len(study.history.aborts)
        outcome.verdicts = tuple(operators[name].trust.verdict for name in sorted(operators))
    return asdict(outcome)


def judges(*accuracies):
    return tuple(JudgeNoise(accuracy=accuracy) for accuracy in accuracies)


def regrets(outcomes):
    values = np.array([each.regret for each in outcomes])
    resampled = np.median(np.random.default_rng(0).choice(values, (2000, len(values))), axis=1)
    low, high = np.sort(resampled)[[50, -51]]
    return f"{np.median(values):.2f} ({low:.2f} to {high:.2f})"


def reached(outcomes, verdict, within):
    return (
        f"{sum(each.first.get(verdict, np.inf) <= within for each in outcomes)} of {len(outcomes)}"
    )


def harm(outcomes):
    worse, aborts = sum(each.regret > 1 for each in outcomes), sum(each.aborts for each in outcomes)
    return f"  {worse} of {len(outcomes)} ended worse than the start; {aborts} aborts in all"


def verdicts(studies):
    """These rest on the checks, which no learner affects, so the quickest one is used."""
    swapped = studies(judges(0.1), 16, learner="gaussian")
    print("An inverted 0.1 judge found within 15:", reached(swapped, "liar", 15))
    reliable = studies(judges(0.8), 60, learner="gaussian")
    print("A reliable 0.8 judge ever called inverted in 60:", reached(reliable, "liar", 60))
    print("  and ending as unreliable:", sum(each.verdicts == ("unreliable",) for each in reliable))
    random = studies(judges(0.5), 60, learner="gaussian")
    print("A random judge called unreliable within 60:", reached(random, "unreliable", 60))


def inverted(studies):
    reliable, swapped = studies(judges(0.9), 30), studies(judges(0.1), 45)
    print("An inverted 0.1 judge found within 15:", reached(swapped, "liar", 15))
    print("Regret with a reliable 0.9 judge after 30:", regrets(reliable))
    print("Regret with an inverted 0.1 judge after 45:", regrets(swapped))
    print(
        f"Checks spent on the reliable one: {np.mean([each.checks for each in reliable]):.2f} of 30"
    )
    print("The reliable one called inverted:", reached(reliable, "liar", 30))
    print(harm(reliable))


def panel(studies):
    two = studies(judges(0.9, 0.9), 40, together=True)
    three = studies(judges(0.9, 0.9, 0.1), 60, together=True)
    print("Regret with two reliable judges, 20 pairs:", regrets(two))
    print("Regret with an inverted one too, 20 pairs:", regrets(three))
    changes = [replace(a, regret=a.regret - b.regret) for a, b in zip(three, two, strict=True)]
    print("  its effect, problem by problem:", regrets(changes))
    print(f"It was named: {sum(each.verdicts[2] == 'liar' for each in three)} of {len(three)}")


PARTS = {part.__name__: part for part in (verdicts, inverted, panel)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--studies", "count", default=100, help="How many of each kind, up to 100.")
@click.option("--suite", "name", default="reported")
@click.option("--workers", default=1)
@click.option("--keep", help="A folder for outcomes, so that a stopped run can go on.")
def main(parts, count, name, workers, keep):
    remembered = Memory(keep, verbose=0).cache(run)

    def studies(judges, judgments, learner="auto", together=False):
        outcomes = Parallel(workers)(
            delayed(remembered)(name, index, judges, judgments, learner, together)
            for index in FOR_TRUST[:count]
        )
        return [Outcome(**outcome) for outcome in outcomes]

    for part in parts or PARTS:
        PARTS[part](studies)


if __name__ == "__main__":
    main()
