"""The needle's headline figures: python benchmarks/needle.py [SECTION ...] [--seed N]."""

import argparse
import os
import resource
import time
from collections.abc import Callable
from dataclasses import replace

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from hpl_ros.needle import Experiment, Rollout, Runner, best_rollout, episode, nines_of, rollout

ONE_CORE = Runner(workers=1)
PUBLISHED_CASE = Experiment(2000, nines=nines_of(0.999919), gas=160_000)


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def show(label: str, experiment: Experiment, trials: int, seed: int) -> Rollout:
    started = cpu_seconds()
    result = rollout(replace(experiment, seed=seed), trials, ONE_CORE)
    seconds = (cpu_seconds() - started) / trials
    print(
        f"{label:42} {trials:3} trials  found {result.share('found'):4.0%}  "
        f"dead {result.share('dead'):4.0%}  median {result.median or 0:9,.0f}  "
        f"most {max(result.found, default=0):9,}  {seconds:6.2f} CPU s a trial",
        flush=True,
    )
    return result


def sweep(seed: int) -> None:
    base = Experiment(2000, "sweep")
    show("d = 2,000", base, 20, seed)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    show("d = 200", Experiment(200, "sweep"), 20, seed)
    show("d = 5,000", Experiment(5000, "sweep"), 5, seed)
    show("d = 20,000", Experiment(20_000, "sweep"), 3, seed)
    for accuracy in (0.9, 0.8):
        show(f"d = 2,000, accuracy {accuracy}", replace(base, accuracy=accuracy), 9, seed)
    for radius in (10, 0.1):
        show(f"d = 2,000, told radius {radius}", replace(base, radius=radius), 9, seed)
    show("d = 2,000, both", replace(base, radius=10, accuracy=0.9), 9, seed)


def reference(seed: int) -> None:
    for dimension, gas, values in (
        (2, 100, (1.0, 1.4)),
        (20, 2000, (1.75, 2.2, 2.65)),
        (200, 16_000, (2.96, 3.12, 3.36)),
        (2000, 160_000, (4.0, PUBLISHED_CASE.leading_nines, 4.25)),
        (5000, 2_000_000, (4.5,)),
    ):
        for nines in values:
            experiment = Experiment(dimension, nines=nines, gas=gas)
            show(f"d = {dimension}, gas {gas:,}, nines {nines:.4f}", experiment, 100, seed)
    careless = replace(PUBLISHED_CASE, accuracy=0.9)
    show("d = 2,000, accuracy 0.9", careless, 100, seed)
    show("  at 4.3 nines, gas 320,000", replace(careless, nines=4.3, gas=320_000), 100, seed)


def speed(seed: int) -> None:
    started, clock = cpu_seconds(), time.monotonic()
    rollouts = episode(replace(PUBLISHED_CASE, seed=seed), runner=Runner(workers=2))
    seconds, judgments = cpu_seconds() - started, sum(result.spent for result in rollouts)
    print(
        f"episode of 1,600 trials, {judgments:,} judgments: "
        f"{time.monotonic() - clock:.1f} s on two workers, {seconds:.1f} CPU s"
    )
    started = cpu_seconds()
    full = show("full vector", replace(PUBLISHED_CASE, full_vector=True), 3, seed)
    ratio = (cpu_seconds() - started) / full.spent / (seconds / judgments)
    print(f"a reduced judgment is {ratio:,.0f} times as fast")


def landscapes(seed: int) -> None:
    for condition, values in ((1, (2.75, 2.8)), (10, (2.9, 3.0, 3.1)), (100, (3.3, 3.45, 3.6))):
        bowl = Experiment(100, landscape="ellipsoid", condition=condition, gas=40_000)
        show(f"condition {condition}, sweep", replace(bowl, learner="sweep"), 20, seed)
        # The decay is tuned on other targets than it is scored on.
        best = best_rollout(episode(replace(bowl, seed=seed + 1), values, 3, ONE_CORE))
        show(f"condition {condition}, published at {best.nines}", best.experiment, 5, seed)
    for dimension in (2, 10, 100):
        for wells in (1, 100):
            many = Experiment(dimension, "sweep", landscape="wells", wells=wells)
            show(f"d = {dimension}, {wells} wells, sweep", many, 20, seed)
            published = replace(many, learner="published")
            show(f"d = {dimension}, {wells} wells, published", published, 10, seed)


SECTIONS: dict[str, Callable[[int], None]] = {
    section.__name__: section for section in (sweep, reference, speed, landscapes)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=SECTIONS, help=", ".join(SECTIONS))
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    for name in arguments.sections:
        print(f"\n{name}")
        SECTIONS[name](arguments.seed)
