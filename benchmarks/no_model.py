"""Tuning with no model, no floors and no preview: the figures of docs/benchmarks/no-model.md.

\b
python benchmarks/no_model.py --run taste --run "taste, 5 runs"    runs these, and prints Markdown
python benchmarks/no_model.py --saved                 prints only what benchmarks/results/ holds
python benchmarks/no_model.py --suite tuning --run taste --plant process --problems 3
python benchmarks/no_model.py --run EUBO --resume     needs benchmarks/requirements.txt
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import sys
from dataclasses import asdict, dataclass, field
from datetime import date
from importlib.metadata import version
from itertools import product
from pathlib import Path
from time import process_time

import click
import numpy as np
from model_free.plants import PLANTS
from model_free.problems import SUITES, make_problem

from hpl_ros.bench import RunResult, Summary
from hpl_ros.bench.results import SAME_GAP
from hpl_ros.bench.run import NOISY_JUDGE
from hpl_ros.bench.summary import markdown
from hpl_ros.judges.oracle import Oracle
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.study.headless import tune
from hpl_ros.study.resume import open_study
from hpl_ros.study.settings import Settings

HERE = Path(__file__).resolve().parent
JUDGMENTS = 30
PROBLEMS = {"tuning": 9, "reported": 20}  # for each plant
LARGEST_IN_MEAN = 2.0  # a larger regret, such as that of a result that aborts, counts as this
TORCH = ("botorch", "gpytorch", "torch")


@dataclass(frozen=True)
class Contender:
    """A learner, its options, its runs a question beside the two judged, and its packages."""

    learner: str
    options: dict = field(default_factory=dict)
    unjudged_runs: int = 0
    packages: tuple[str, ...] = ()


PEERS = {
    "EUBO": Contender(str(HERE / "peers" / "eubo.py:Eubo"), packages=TORCH),
    "EUBO, trust region": Contender(
        str(HERE / "peers" / "local_eubo.py:LocalEubo"), packages=TORCH
    ),
}
CONTENDERS = {
    "taste": Contender("taste"),
    "taste, 5 runs": Contender("taste", unjudged_runs=3),
    **PEERS,
}


@dataclass(frozen=True)
class StudyResult(RunResult):
    """`falls` of the `runs` aborted. `seconds` is the CPU time a judgment, less the runs."""

    runs: int = 0

    @property
    def regret(self):
        return self.regrets[self.judgments]


def run_study(problem, contender, judge=NOISY_JUDGE, judgments=JUDGMENTS):
    """Run a whole study. Attention checks and the closing pair count as judgments."""
    plant, aborted, performing = problem.plant, [], []

    def run(values, seed):
        before = process_time()
        performance = plant.run(values, seed)
        performing.append(process_time() - before)
        aborted.append(bool(performance.aborted))
        return performance

    tuned = ParameterProblem(plant.task, run, unjudged_runs=contender.unjudged_runs)
    settings = Settings(judge="oracle", judgments=judgments, seed=problem.seed)
    settings = settings.copy(update={"learner": contender.learner})
    began = process_time()
    with open_study(settings, tuned, **contender.options) as study:
        for _ in tune(study, tuned.runner, Oracle(problem.cost, judge, problem.seed)):
            pass
        x = study.result.x
    seconds = round((process_time() - began - sum(performing)) / judgments, 4)
    regrets, gap = {judgments: round(problem.regret_at(np.array(x)), 4)}, round(problem.gap, 4)
    return StudyResult(
        problem.name, problem.kind, gap, regrets, sum(aborted), seconds, x, len(aborted)
    )


class SavedStudies:
    """Each learner's studies of a suite, by problem, and when and with what they were run."""

    def __init__(self, suite):
        self._path = HERE / "results" / f"no-model-{suite}.json"
        saved = json.loads(self._path.read_text()) if self._path.exists() else {}
        self._provenance = {label: each["provenance"] for label, each in saved.items()}
        self.studies = {
            label: {one["problem"]: self._study(**one) for one in each["studies"]}
            for label, each in saved.items()
        }

    @staticmethod
    def _study(regrets, **rest):
        return StudyResult(regrets={int(at): float(each) for at, each in regrets.items()}, **rest)

    def add(self, label, study):
        for other, studies in self.studies.items():
            if (known := studies.get(study.problem)) and abs(known.gap - study.gap) > SAME_GAP:
                raise click.ClickException(
                    f"{other} was measured against another optimum of {study.problem}. "
                    "Run it again too."
                )
        self.studies.setdefault(label, {})[study.problem] = study
        packages = ("hpl_ros", "numpy", "scipy", *CONTENDERS[label].packages)
        versions = {name: version(name) for name in packages}
        self._provenance[label] = {"date": date.today().isoformat(), **versions}

    def write(self, labels):
        learners = {
            label: {"provenance": self._provenance[label], "studies": [*map(asdict, some.values())]}
            for label, some in self.studies.items()
            if label in labels and some
        }
        text = json.dumps(learners).replace("Infinity", '"inf"')
        partial = self._path.with_suffix(".partial")
        partial.write_text(text.replace('{"problem"', '\n{"problem"').replace(" \n", "\n") + "\n")
        partial.replace(self._path)


def summary_rows(studies):
    """Return a row a learner, given each one's studies by problem.

    The ratio is of medians, to the peer whose median is lower on the problems that they share.
    """
    rows = []
    for label, own in studies.items():
        summary, values = Summary.of(own.values()), own.values()
        shared = [
            Summary.of(study for name, study in studies[peer].items() if name in own)
            for peer in PEERS
            if label not in PEERS and own.keys() & studies.get(peer, {}).keys()
        ]
        ratios = [summary.ratio(JUDGMENTS, peer, JUDGMENTS) for peer in shared]
        runs = sum(study.runs for study in values)
        rows.append(
            [
                label,
                str(len(own)),
                str(summary.regret(JUDGMENTS)),
                f"{np.mean([min(study.regret, LARGEST_IN_MEAN) for study in values]):.2f}",
                str(max(ratios, key=lambda ratio: ratio.value, default="")),
                f"{summary.worse:.0%}",
                f"{sum(study.falls for study in values) / runs:.1%}",
                f"{runs / len(own):.0f}",
                f"{summary.seconds:.2f}",
            ]
        )
    return rows


def summary_table(studies, plants, problems):
    """Return Markdown for the first problems of these plants: all together, then each apart."""
    heading = ["plant", "learner", "problems", "median regret", "mean", "ratio to the better EUBO"]
    rows = [[*heading, "worse", "aborted", "runs", "s a judgment"]]
    groups = ({"all": plants} if len(plants) > 1 else {}) | {plant: [plant] for plant in plants}
    for title, group in groups.items():
        chosen = {}
        for label in CONTENDERS:
            for name, study in studies.get(label, {}).items():
                plant, _, index, _ = name.split("/")
                if plant in group and int(index) < problems:
                    chosen.setdefault(label, {})[name] = study
        rows += [[title * (not i), *row] for i, row in enumerate(summary_rows(chosen))]
    return markdown(rows)


@click.command(help=__doc__)
@click.option("--suite", type=click.Choice(list(SUITES)), default="reported")
@click.option("--run", "labels", multiple=True, type=click.Choice(list(CONTENDERS)))
@click.option(
    "--plant", "plants", multiple=True, type=click.Choice(list(PLANTS)), default=[*PLANTS]
)
@click.option("--problems", type=click.IntRange(min=1), help="How many for each plant.")
@click.option("--saved", is_flag=True, help="Run nothing.")
@click.option("--resume", is_flag=True, help="Keep the saved studies of the learners that are run.")
def main(suite, labels, plants, problems, saved, resume):
    if saved == bool(labels):
        raise click.UsageError("Give either --saved, or --run with a learner.")
    results, problems = SavedStudies(suite), problems or PROBLEMS[suite]
    for label in () if resume else labels:
        earlier = results.studies.get(label, {}).items()
        results.studies[label] = {k: v for k, v in earlier if k.split("/")[0] not in plants}
    for index, plant in product(range(problems if labels else 0), plants):
        problem = make_problem(plant, suite, index)
        for label in labels:
            if problem.name in results.studies.get(label, {}):
                continue
            study = run_study(problem, CONTENDERS[label])
            results.add(label, study)
            # A learner that is being developed changes too often for its tuning studies to be kept.
            if suite == "reported" or label in PEERS:
                results.write(CONTENDERS if suite == "reported" else PEERS)
            print(
                f"{study.problem:32} {label:18} regret {study.regret:6.3f}  gap {study.gap:.2f}  "
                f"runs {study.runs:3}  aborted {study.falls:2}  "
                f"CPU {study.seconds * JUDGMENTS:.1f} s",
                file=sys.stderr,
            )
    print(summary_table(results.studies, plants, problems))


if __name__ == "__main__":
    main()
