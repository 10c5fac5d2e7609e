"""The taste learner. Telling only stores; the posterior and the search are computed on demand."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.errors import InvalidInput
from hpl_ros.feedback import SIDES, Answer, Feedback
from hpl_ros.learners.protocol import (
    Outlook,
    Pair,
    Performances,
    Question,
    Recollection,
    Search,
    check_answer,
)
from hpl_ros.learners.taste import acquisition, criteria, hints, stopping
from hpl_ros.learners.taste.dataset import Dataset, Labelled, Shown
from hpl_ros.learners.taste.initial_design import InitialDesign
from hpl_ros.learners.taste.measured import MeasuredOutcomes, MeasuredScale, compacted
from hpl_ros.learners.taste.outcomes import Outcomes
from hpl_ros.learners.taste.posterior import Posterior
from hpl_ros.learners.taste.predictor import FeaturePredictor
from hpl_ros.learners.taste.previewed import PreviewedOutcomes, ShownPreviews
from hpl_ros.learners.taste.questions import next_question
from hpl_ros.learners.taste.summary import PosteriorSummary
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance

DEFAULT_ACCURACY = 0.93
MAX_RELIABILITY = 0.92  # 2 * accuracy - 1
POSTERIOR_DRAWS = 384  # tastes that rank the candidates
INITIAL_ROUNDS_FACTOR = 3


class TasteLearner:
    """Learns what the judge wants of the motion, and searches for it.

    It implements `Learner` and `QuestionLearner`. It searches the preview or, with none, a
    regression of the measured performances.

    Args:
        rounds: of search for each question, at about 90 previews each. The default is 2, or 1 if
            the predictor is slow.
    """

    def __init__(self, search: Search, rounds: int | None = None) -> None:
        if rounds is None:
            rounds = 1 if search.predictor and search.predictor.slow else 2
        if not isinstance(rounds, int) or rounds < 1:
            raise InvalidInput(f"rounds must be a whole number, 1 or more; got {rounds!r}.")
        self._search, self._rounds = search, rounds
        self._dataset = Dataset()
        # These four are only kept to save work.
        self._previews = ShownPreviews()
        self._scale: MeasuredScale | None = None
        self._inferred: tuple[Posterior, Posterior] | None = None
        self._latest: PosteriorSummary | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> "TasteLearner":
        # Attributes are only ever replaced, never changed, so copies may share them.
        return copy(self)

    def ask(self) -> Pair:
        question = self.question()
        return Pair(question.xs[0], question.xs[1], question.scenario)

    def tell(
        self,
        pair: Pair,
        answer: Answer,
        performances: Performances | None = None,
        accuracy: float | None = None,
    ) -> None:
        self.learn(self._as_question(pair), Feedback(answer), performances, accuracy)

    def chance(self, pair: Pair) -> float:
        """Return the probability that `a` seems the better. An unsafe candidate loses."""
        return float(self.chances(self._as_question(pair))[0])

    def question(self, choices: int = 2, reuse: bool = False) -> Question:
        if choices not in range(2, len(SIDES) + 1):
            raise InvalidInput(f"choices must be from 2 to {len(SIDES)}; got {choices!r}.")
        random = stream(self._search.seed, "taste pair", len(self._dataset.shown))
        normalise = FeaturePredictor(self._search).normalise
        return next_question(self._summary(), self._dataset, choices, reuse, normalise, random)

    def learn(
        self,
        question: Question,
        feedback: Feedback,
        performances: Sequence[Performance] | None = None,
        accuracy: float | None = None,
    ) -> None:
        check_answer(feedback.answer, len(question.xs), accuracy)
        sides = self._record(question, performances or [None] * len(question.xs))
        run = performances[SIDES.index(feedback.choice or "a")] if performances else None
        located = replace(feedback, hints=tuple(hints.located(h, run) for h in feedback.hints))
        labelled = Labelled(sides, located, _reliability(accuracy))
        self._update(judgments=(*self._dataset.judgments, labelled))

    def took(self, seconds: float | None) -> None:
        *earlier, last = self._dataset.judgments
        timed = replace(last, feedback=replace(last.feedback, seconds=seconds))
        self._dataset = replace(self._dataset, judgments=(*earlier, timed))

    def recollect(self, earlier: Recollection) -> None:
        question, reliability = earlier.question, _reliability(earlier.accuracy)
        sides = self._record(question, [None] * len(question.xs)) if question else ()
        labelled = Labelled(sides, earlier.feedback, reliability, earlier.metrics)
        self._update(carried=(*self._dataset.carried, labelled))

    def observe(self, x: Vector, performance: Performance) -> None:
        self._record(Question(self._search.vector(x)[None], performance.scenario), [performance])

    def limit(self, limit: PeakLimit) -> None:
        peak = limit.quantity, limit.signal
        others = (each for each in self._dataset.limits if (each.quantity, each.signal) != peak)
        self._update(limits=(*others, *[limit] * (limit.most is not None)))

    def best(self) -> Vector:
        if not (self._dataset.judgments or self._dataset.carried or self._dataset.limits):
            return self._search.start.copy()
        summary = self._summary()
        return np.array(summary.pool.xs[summary.best])

    def probes(self, count: int) -> Matrix:
        summary = self._summary()
        performed = summary.among({each.key for each in self._dataset.shown})
        return summary.pool.xs[acquisition.worth_running(summary.costs, performed, count)]

    def chances(self, question: Question) -> Vector:
        summary, scenario = self._summary(), self._index(question.scenario)
        return summary.chances(question.xs, scenario)

    def outlook(self) -> Outlook:
        """Return what has been gained, what is left, and what the judge seems to want."""
        summary = self._summary()
        evidence = summary.outcomes.evidence
        gained = float(np.mean(summary.costs[0] - summary.costs[summary.best]))
        earlier = summary.among(
            {s.key for s in self._dataset.shown[: -stopping.RECENT_PERFORMANCES]}
        )
        earlier[0] = True
        remaining = stopping.remaining_regret(summary.costs, summary.best, earlier)
        prior = summary.outcomes.prior.draw(POSTERIOR_DRAWS, stream(self._search.seed, "labels"))
        labels = summary.tastes.labels() if evidence.ranks_anything else {}
        cares = criteria.likely_labels(labels, prior.labels()) or summary.improved_labels()
        threshold = stopping.regret_threshold(evidence.decisive, gained)
        return Outlook(gained, remaining, remaining < threshold, cares)

    @cached_property
    def _design(self) -> InitialDesign:
        return InitialDesign.of(self._search, INITIAL_ROUNDS_FACTOR * self._rounds)

    @property
    def _has_preview(self) -> bool:
        return bool(self._search.preview or self._search.predictor)

    def _as_question(self, pair: Pair) -> Question:
        pair = self._search.told(pair, "skip", None)
        return Question(np.array([pair.a, pair.b]), pair.scenario)

    def _index(self, scenario: str) -> int:
        """Return a scenario's place among the predictor's. Any other counts as the nominal one."""
        names = self._search.predictor.scenarios if self._search.predictor else ()
        return names.index(scenario) if scenario in names else 0

    def _record(self, question: Question, runs: Sequence[Performance | None]) -> tuple[Shown, ...]:
        finished = {i: run for i, run in enumerate(runs) if run is not None and not run.aborted}
        measured, kept = {}, {}
        if not self._has_preview:
            kept = {i: compacted(run) for i, run in finished.items()}
        elif finished and (features := self._design.predictor.features):
            model, whole = self._design.predictor.model, list(finished.values())
            rows = np.hstack([features([*map(model.thin, whole)]), model.requirements(whole)])
            measured = dict(zip(finished, rows, strict=True))
        # Adding 0 makes -0.0 the same candidate as 0.0, byte for byte.
        xs, index = (
            [self._search.vector(x) + 0.0 for x in question.xs],
            self._index(question.scenario),
        )
        shown = tuple(
            Shown(x, index, measured.get(i), kept.get(i), run is not None and i not in finished)
            for i, (x, run) in enumerate(zip(xs, runs, strict=True))
        )
        self._update(shown=(*self._dataset.shown, *shown))
        return shown

    def _update(self, **changes: Any) -> None:
        self._dataset, self._latest = replace(self._dataset, **changes), None

    def _outcomes(self) -> Outcomes:
        dataset = self._dataset
        if any(each.run for each in dataset.shown):
            self._scale = MeasuredScale.of(dataset, self._search, self._scale)
            return MeasuredOutcomes(dataset, self._search, self._scale, self._rounds)
        self._previews = self._previews.covering(dataset, self._design.predictor)
        return PreviewedOutcomes(dataset, self._design, self._previews, self._rounds)

    def _summary(self) -> PosteriorSummary:
        if self._latest is None:
            outcomes = self._outcomes()
            prior, posterior = self._inferred or (None, outcomes.prior)
            if prior is not outcomes.prior or not outcomes.evidence.begins_with(posterior.evidence):
                posterior = outcomes.prior
            posterior = posterior.after(outcomes.evidence)
            self._inferred = outcomes.prior, posterior
            random = stream(self._search.seed, "taste search", len(self._dataset.shown))
            pool = outcomes.candidates(posterior, random)
            tastes = posterior.draw(POSTERIOR_DRAWS, random)
            self._latest = PosteriorSummary(
                outcomes, pool, tastes, outcomes.log_costs(tastes, pool)
            )
        return self._latest


def _reliability(accuracy: float | None) -> float:
    reliability = 2 * (DEFAULT_ACCURACY if accuracy is None else accuracy) - 1
    return min(max(reliability, -MAX_RELIABILITY), MAX_RELIABILITY)
