"""Ask and tell: what is remembered, and what is worked out from it on demand."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hpl_ros.arrays import Matrix, Vector
from hpl_ros.learners.outlook import Outlook
from hpl_ros.learners.protocol import Answer, Pair, Performances, Search
from hpl_ros.learners.taste import choice
from hpl_ros.learners.taste.answers import Comparisons
from hpl_ros.learners.taste.belief import Belief, Tastes
from hpl_ros.learners.taste.pool import Pool, World, squared_distances
from hpl_ros.learners.taste.proposals import propose
from hpl_ros.performance import Performance
from hpl_ros.seeds import stream

USUAL_ACCURACY, HIGHEST_EDGE = 0.93, 0.94
TASTES = 512


@dataclass(frozen=True, eq=False)
class Shown:
    """A candidate that was performed, with its measured features if they are known."""

    x: Vector
    measured: Vector | None = None
    aborted: bool = False


@dataclass(frozen=True, eq=False)
class Stand:
    """All that follows from the answers so far. Row 0 of the pool is the start."""

    pool: Pool
    tastes: Tastes
    costs: Matrix
    best: int


class TasteLearner:
    """Learns what the judge wants of the motion, and searches the preview for it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._shown: tuple[Shown, ...] = ()
        self._judgments: tuple[tuple[Shown, Shown, Answer, float], ...] = ()
        self._blocks: dict[tuple[int, int], Pool] = {}
        self._belief: Belief | None = None
        self._latest: Stand | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> "TasteLearner":
        # Attributes are only ever replaced, never changed, so copies may share them.
        return copy(self)

    def ask(self) -> Pair:
        stand = self._stand()
        rows = choice.shortlist(stand.costs, stream(self._search.seed, "pair", len(self._shown)))
        a, b = rows[np.array(np.triu_indices(len(rows), int(len(rows) > 1)))]
        value = choice.worth(stand.costs, stand.tastes.blur(), rows, a, b)
        asked = {frozenset((p.x.tobytes(), q.x.tobytes())) for p, q, _, _ in self._judgments}
        for i in np.argsort(-value):
            pair = Pair(stand.pool.xs[a[i]].copy(), stand.pool.xs[b[i]].copy())
            if frozenset((pair.a.tobytes(), pair.b.tobytes())) not in asked:
                break
        return pair

    def tell(
        self,
        pair: Pair,
        answer: Answer,
        performances: Performances | None = None,
        accuracy: float | None = None,
    ) -> None:
        pair = self._search.told(pair, answer, accuracy)
        a, b = map(self._note, (pair.a, pair.b), performances or (None, None))
        edge = 2 * (USUAL_ACCURACY if accuracy is None else accuracy) - 1
        self._judgments += ((a, b, answer, float(np.clip(edge, -HIGHEST_EDGE, HIGHEST_EDGE))),)

    def observe(self, x: Vector, performance: Performance) -> None:
        self._note(self._search.vector(x), performance)

    def best(self) -> Vector:
        stand = self._stand()
        return np.array(stand.pool.xs[stand.best])

    def chance(self, pair: Pair) -> float:
        """Return the probability that the judge truly prefers `a`."""
        pair = self._search.told(pair, "skip", None)
        known = [self._world.predict(x[None]) for x in (pair.a, pair.b)]
        if not all(known):
            return 0.5 + (len(known[0]) - len(known[1])) / 2
        a, b = self._stand().tastes.log_cost((known[0] + known[1]).features)
        return float(0.5 + np.mean(np.sign(b - a)) / 2)

    def outlook(self) -> Outlook:
        """Return what has been gained, and what is left."""
        stand = self._stand()
        remaining = min(1.0, float(choice.regrets(stand.costs)[stand.best].mean()))
        gained = float(np.mean(stand.costs[0] - stand.costs[stand.best]))
        return Outlook(gained, remaining, remaining < 0.05 and len(self._judgments) >= 15)

    @cached_property
    def _world(self) -> World:
        return World(self._search)

    def _note(self, x: Vector, run: Performance | None) -> Shown:
        if run is None or run.aborted or self._world.features is None:
            shown = Shown(x, aborted=run is not None and bool(run.aborted))
        else:
            shown = Shown(x, self._world.features([run])[0])
        self._shown += (shown,)
        self._latest = None
        return shown

    def _predicted(self) -> Pool:
        """Preview what was shown, in batches that depend only on how much has been."""
        blocks, end = {}, len(self._shown)
        while end:
            span = end & (end - 1), end
            xs = np.array([shown.x for shown in self._shown[slice(*span)]])
            blocks[span] = self._blocks[span] if span in self._blocks else self._world.predict(xs)
            end = span[0]
        self._blocks = blocks
        return sum(blocks.values(), self._world.start[:0])

    def _stand(self) -> Stand:
        if self._latest is not None:
            return self._latest
        world, told = self._world, self._predicted()
        predicted = {x.tobytes(): row for x, row in zip(told.xs, told.features, strict=True)}
        rows = []
        for a, b, answer, edge in self._judgments:
            fa, fb = (
                s.measured if s.measured is not None else predicted.get(s.x.tobytes())
                for s in (a, b)
            )
            if fa is None or fb is None or a.aborted or b.aborted or answer == "skip" or not edge:
                continue
            if answer == "both_bad":
                rows += [(world.start.features[0], f, abs(edge) / 2, 0) for f in (fa, fb)]
            elif answer == "tie":
                rows.append((fa, fb, abs(edge), 1))
            else:
                rows.append((fa, fb, edge, 0) if answer == "a" else (fb, fa, edge, 0))
        belief = world.prior
        if rows:
            answers = Comparisons(*map(np.array, zip(*rows, strict=True)))
            if self._belief is not None and self._belief.leads_to(answers):
                belief = self._belief
            self._belief = belief = belief.after(answers)
        random = stream(self._search.seed, "taste", len(self._shown))
        pool = world.sample + told
        pool += world.predict(propose(world, pool, belief.draw(48, random), random))
        failed = [shown.x for shown in self._shown if shown.aborted]
        if failed:
            safe = [self._search.start, *(s.x for s in self._shown if not s.aborted)]
            to_failed, to_safe = (
                squared_distances(world.place(pool.xs), world.place(np.array(xs))).min(axis=1)
                for xs in (failed, safe)
            )
            pool = pool[to_failed > 0.7 * to_safe + 1e-9]
        pool = world.start + pool[(pool.xs != self._search.start).any(axis=1)]
        tastes = belief.draw(TASTES, random)
        costs = tastes.log_cost(pool.features)
        decided = any(not tied for *_, tied in rows)
        self._latest = Stand(pool, tastes, costs, choice.recommend(costs) if decided else 0)
        return self._latest
