"""Drawing a taste for a plant, and finding and remembering its best parameters."""

import json
from dataclasses import dataclass
from functools import cache, partial
from math import inf, isclose
from pathlib import Path

import numpy as np

from hpl_ros.bench.costs.base import Draw
from hpl_ros.bench.problem import log_cost
from hpl_ros.bench.suites import LEAST_GAP
from hpl_ros.common.cma_es import CmaEs
from hpl_ros.common.seeds import stream
from hpl_ros.judges.costs import Cost
from model_free import reported_tastes, tuning_tastes
from model_free.plants import PLANTS, Plant

OPTIMA = Path(__file__).resolve().parents[1] / "results" / "optima"
# Each suite's tastes, and its first seed.
SUITES = {"tuning": (tuning_tastes, 400_000), "reported": (reported_tastes, 500_000)}
SEEDS_A_PLANT = 10_000
UNSEEN_SEEDS = range(2**31, 2**31 + 4)  # those of a study are all lower
DRAWS_A_FAMILY = 4  # if none leaves enough to gain, the next family of its kind is tried
HIDDEN_SPREAD = 0.2  # of a hidden controller about the start, as a share of each range
SURVEY_RUNS = 400  # over the whole box; the search begins at the best of them
POPULATION = 24
FIRST_STEP = 0.15  # as a share of each range
MOST_GENERATIONS = 60
TOLERANCE = 0.003  # in log cost, between the best quarter of a generation
BOUND_PENALTY = 1.0  # without a slope outside the bounds, the mean would drift away from them
CHECKED_EVERY = 6  # generations; the leader is then measured on the unseen seeds


@dataclass(frozen=True, eq=False)
class TasteProblem:
    """Regret = (log cost - `best`) / (`start` - `best`), on the unseen seeds.

    Attributes:
        name: such as "process/tuning/5/paced".
        seed: for the learner, the judge's slips and the sensors' noise.
        cost: the taste. No learner may see it.
    """

    name: str
    kind: str
    seed: int
    plant: Plant
    cost: Cost
    start: float
    best: float
    optimum: np.ndarray

    @property
    def gap(self):
        return self.start - self.best

    def regret_at(self, x):
        """Return 1 for no gain, 0 for the best, and infinity if a run aborts."""
        return 1 + (unseen_cost(self.plant, self.cost, x) - self.start) / self.gap


def unseen_cost(plant, cost, x):
    return log_cost(cost, [plant.perform(x, seed) for seed in UNSEEN_SEEDS])


def make_problem(plant_name, suite, index):
    """Return a problem. It costs a few seconds until its optimum is cached."""
    plant, (tastes, first_seed) = PLANTS[plant_name](), SUITES[suite]
    seed = first_seed + SEEDS_A_PLANT * list(PLANTS).index(plant_name) + index
    turn, origin = index % len(tastes.FAMILIES), plant.task.space.start
    families = tastes.FAMILIES[turn:] + tastes.FAMILIES[:turn]
    alike = [each for each in families if each.kind == families[0].kind]
    nominal, file = plant.perform(origin, 0), OPTIMA / f"no-model-{plant_name}-{suite}.jsonl"
    for attempt in range(DRAWS_A_FAMILY * len(alike)):
        family, rng = alike[attempt // DRAWS_A_FAMILY], stream(seed, "taste", attempt)
        draw = Draw(nominal, lambda _: nominal, rng, partial(_hidden_controller, plant, rng))
        cost = family.make(draw)
        if plant_name in tastes.ADDED:
            cost = tastes.ADDED[plant_name](draw, cost)
        start = unseen_cost(plant, cost, origin)
        optimum, best = _cached_optimum(file, f"{index}.{attempt}", plant, cost)
        if start - best >= LEAST_GAP:
            name = f"{plant_name}/{suite}/{index}/{family.name}"
            return TasteProblem(name, family.kind, seed, plant, cost, start, best, optimum)
    raise RuntimeError(f"The start of {plant_name} is about the best for every such taste.")


def _hidden_controller(plant, rng):
    space = plant.task.space
    while True:
        run = plant.perform(np.clip(rng.normal(space.start, HIDDEN_SPREAD), *space.bounds), 0)
        if not run.aborted:
            return lambda _, run=run: run


def _cached_optimum(file, key, plant, cost):
    """A cached optimum is performed again, and sought afresh if its cost has changed."""
    lines = file.read_text().splitlines() if file.exists() else []
    for known in map(json.loads, reversed(lines)):
        x = np.array(known["x"])
        if known["key"] == key and isclose(
            unseen_cost(plant, cost, x), known["best"], abs_tol=1e-5
        ):
            return x, known["best"]
    x, best = _optimum(plant, cost, stream(0, f"optimum {key}"))
    with file.open("a") as lines:
        lines.write(json.dumps({"key": key, "best": best, "x": x.tolist()}) + "\n")
    return x, best


def _search_runs(plant, xs):
    if plant.estimates:
        return plant.estimates([plant.task.space.values(x).values for x in xs])
    return [plant.perform(x, UNSEEN_SEEDS[0]) for x in xs]


@cache
def _survey(plant):
    space = plant.task.space
    drawn = stream(0, "survey").uniform(*space.bounds, (SURVEY_RUNS, len(space.start)))
    xs = np.vstack([space.start, drawn])
    return xs, _search_runs(plant, xs)


def _optimum(plant, cost, rng):
    """Return the best vector that CMA-ES finds, and its mean log cost on the unseen seeds."""
    space, (xs, runs) = plant.task.space, _survey(plant)
    origin = xs[np.argmin([log_cost(cost, [run]) for run in runs])]
    origins = [origin, *[space.start] * plant.restarts]
    leaders = [space.start, *(x for each in origins for x in _leaders(plant, cost, each, rng))]
    return min(((x, unseen_cost(plant, cost, x)) for x in leaders), key=lambda found: found[1])


def _leaders(plant, cost, origin, rng):
    """Search from one origin, and yield the best of every few generations."""
    strategy, leader = CmaEs(origin, FIRST_STEP, POPULATION), (inf, origin)
    for generation in range(1, MOST_GENERATIONS + 1):
        drawn = strategy.draw(rng)
        xs = np.clip(drawn, *plant.task.space.bounds)
        costs = np.array([log_cost(cost, [run]) for run in _search_runs(plant, xs)])
        strategy.update(drawn, costs + BOUND_PENALTY * np.sum((drawn - xs) ** 2, axis=1))
        leader = min(leader, (costs.min(), xs[costs.argmin()]), key=lambda found: found[0])
        converged = np.sort(costs)[POPULATION // 4] < costs.min() + TOLERANCE
        if converged or generation % CHECKED_EVERY == 0:
            yield leader[1]
            leader = inf, leader[1]
        if converged:
            return
