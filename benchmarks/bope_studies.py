"""BOPE on the pendulum's reported problems, with the human-like judge.

python benchmarks/bope_studies.py [--minutes M]    adds the studies that results/bope.json lacks

It needs benchmarks/requirements.txt. The spaces take turns, so that a cut leaves a balanced set.
"""

import json
from dataclasses import asdict
from importlib.metadata import version
from itertools import product
from time import process_time

import click
from learners import HERE, JUDGMENTS, PROBLEMS, RESULTS, SPACES, reported

from hpl_ros.bench import Entrant, run_trial
from hpl_ros.bench.run import HUMAN_JUDGE

BOPE = Entrant("BOPE", str(HERE / "peers" / "bope.py:Bope"))
SAVED = RESULTS / "bope.json"
PACKAGES = ("hpl_ros", "numpy", "scipy", "botorch", "gpytorch", "torch")


@click.command(help=__doc__)
@click.option("--minutes", type=float, default=float("inf"), help="Stop after this much CPU time.")
def main(minutes):
    results = json.loads(SAVED.read_text()) if SAVED.exists() else {space: [] for space in SPACES}
    results["versions"] = {name: version(name) for name in PACKAGES}
    suites = {space: reported(space) for space in SPACES}
    for index, space in product(range(PROBLEMS), SPACES):
        if index < len(results[space]):
            continue
        if space == SPACES[0] and process_time() > 60 * minutes:
            break
        trial = run_trial(suites[space][index], BOPE, (JUDGMENTS,), HUMAN_JUDGE)
        results[space].append(asdict(trial))
        partial = SAVED.with_suffix(".partial")
        partial.write_text(json.dumps(results).replace(' {"problem"', '\n{"problem"') + "\n")
        partial.replace(SAVED)
        print(space, index, trial.regrets[JUDGMENTS], f"{process_time():.0f} s", flush=True)


if __name__ == "__main__":
    main()
