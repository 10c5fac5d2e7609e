"""How well `taste` predicts real people's answers: docs/benchmarks/questions.md.

python benchmarks/stop_sign.py stop_sign.json [--people tuning|reported]

The file holds the answers of a study at the University of Michigan, from the repository
ruyakrgl/SPL-WSTL (MIT licence). Its keys are `position` and `speed`, of 100 approaches to a stop
sign, and `answers`: (8 people, 2 rounds, 50 pairs, 2), the winner and then the loser.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import copy
import json

import click
import numpy as np

from hpl_ros import Pair, Performance, make_learner

PERIOD = 0.1  # seconds between samples
TOLD = 30
PEOPLE = {"tuning": range(0, 8, 2), "reported": range(1, 8, 2)}
SURE = 0.95


def performances(data):
    """The reference is at rest at the furthest point that any approach reaches."""
    end = max(map(max, data["position"]))
    for position, speed in zip(data["position"], data["speed"], strict=True):
        state = np.column_stack([position, speed])
        reference = np.tile([end, 0.0], (len(state), 1))
        yield Performance(PERIOD * np.arange(len(state)), state, reference, state[:, :0])


def chances(untold, answers, rng):
    """Tell a learner some answers, and return the chance that it gives each other one."""
    learner, pairs = copy.deepcopy(untold), rng.permutation(answers).astype(float)[..., None]
    for winner, loser in pairs[:TOLD]:
        learner.tell(Pair(winner, loser), "a")
    return [learner.chance(Pair(winner, loser)) for winner, loser in pairs[TOLD:]]


@click.command(help=__doc__)
@click.argument("file", type=click.File())
@click.option("--people", type=click.Choice(list(PEOPLE)), default="reported")
@click.option("--splits", default=8, help="Of each round's answers into told and held out.")
def main(file, people, splits):
    data = json.load(file)
    runs, rng, found = list(performances(data)), np.random.default_rng(0), {}
    for split in range(splits):
        # A candidate is the number of an approach, and the preview looks it up.
        untold = make_learner(
            "taste",
            start=[rng.integers(len(runs))],
            bounds=([0], [len(runs) - 1]),
            radius=len(runs) / 2,
            seed=split,
            preview=lambda xs: [runs[round(x)] for (x,) in xs],
            rounds=1,
        )
        untold.ask()
        for person in PEOPLE[people]:
            for answers in data["answers"][person]:
                found.setdefault(person, []).extend(chances(untold, answers, rng))
    for name, each in [*found.items(), ("all", np.concatenate([*found.values()]))]:
        chance = np.array(each)
        sure = chance[np.abs(chance - 0.5) >= SURE - 0.5]
        print(
            f"person {name}: {np.mean(np.sign(chance - 0.5) + 1) / 2:.1%} right, "
            f"Brier score {np.mean((1 - chance) ** 2):.3f}, "
            f"{np.sum(sure > 0.5)} right of {len(sure)} that it calls {SURE:.0%} sure"
        )


if __name__ == "__main__":
    main()
