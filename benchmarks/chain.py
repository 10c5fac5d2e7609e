"""Tune the 2,000-gain chain through `hpl tune`, killing and resuming it on the way.

python benchmarks/chain.py [--space k] [--judgments 12000] [--seed 11]
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import control
import numpy as np

from hpl_ros import Performance, Task
from hpl_ros.judges.tastes import Cost, make_taste
from hpl_ros.study.archive import Archive


def hidden_optimum(task: Task, cost: Cost) -> np.ndarray:
    """Return the LQR gains of the oracle's weights, read off by showing it one signal at a time."""
    actuators, states = task.start_gains.shape
    signals = np.eye(states + actuators)[:, None, :] * [[1.0], [-1.0]]
    weights = [
        cost(Performance([0, 1], each[:, :states], 0 * each[:, :states], each[:, states:]))
        for each in signals
    ]
    model = task.model.models[0]
    q, r = np.diag(weights[:states]), np.diag(weights[states:])
    return control.dlqr(model.a, model.b @ task.body.drive.spread, q, r)[0]


@click.command()
@click.option("--space", default="k")
@click.option("--judgments", default=12_000)
@click.option("--seed", default=11)
def main(space: str, judgments: int, seed: int) -> None:
    task = Task.load("chain")
    cost = make_taste("quadratic", task.perform(task.start_gains), seed)
    least = cost(task.perform(hidden_optimum(task, cost)))
    with tempfile.TemporaryDirectory() as folder:
        settings = f"space:={space} judgments:={judgments} seed:={seed} study:={folder}".split()
        command = [sys.executable, "-m", "hpl_ros", "tune", "chain", *settings]
        began = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(command, stdout=subprocess.DEVNULL, timeout=judgments / 200)
        with Archive.read(folder) as archive:
            print(f"Killed after {archive.history.count} judgments.", flush=True)
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        seconds = time.monotonic() - began
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())

        with Archive.read(folder) as archive:
            pairs = [j.pair for j in archive.history.judgments if j.pair.kind == "ordinary"]
            sides = [side for pair in pairs for side in (pair.a, pair.b)] + archive.history.aborts
            model = task.model.models[0]
            driven = model.b @ task.body.drive.spread
            radius = max(
                np.abs(np.linalg.eigvals(model.a - driven @ archive.controller(side).gains)).max()
                for side in sides[:: max(1, len(sides) // 2000)]
            )

            def closed(gains: np.ndarray) -> str:
                return f"{(1 - cost(task.perform(gains))) / (1 - least):.1%}"

            print(f"The hidden optimum costs {least:.3f} of the start. Share of that gap closed:")
            for pair in pairs[len(pairs) // 12 :: len(pairs) // 12]:
                middle = archive.space.controller((pair.a.x + pair.b.x) / 2)
                print(f"  {pair.number:>6} judgments: {closed(middle.gains)}")
            print(f"  the result: {closed(np.array(archive.best['gains']))}")
            print(f"Aborts: {len(archive.history.aborts)}. Largest pole of a sample: {radius:.5f}")
    print(
        f"{seconds:.0f} s ({used.ru_utime + used.ru_stime:.0f} s of CPU), {size / 1e6:.0f} MB on "
        f"disk, {used.ru_maxrss / 1e3:.0f} MB of memory."
    )


if __name__ == "__main__":
    main()
