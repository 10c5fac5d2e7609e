"""Keeping a learner in step with the evidence, by replay when the past changes."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.feedback import Feedback
from hpl_ros.learners.protocol import Outlook, Question, QuestionLearner, Recollection
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance
from hpl_ros.study.reliability import Evidence, Reliability, WeightedAnswer
from hpl_ros.study.storage.events import Candidate, Inherited


class LearnerState:
    """What a learner thinks now, each part worked out once and only if wanted."""

    def __init__(
        self, learner: QuestionLearner, ask: Callable[[QuestionLearner], Question]
    ) -> None:
        self.learner, self._ask = learner, ask

    @cached_property
    def question(self) -> Question:
        return self._ask(self.learner)

    @cached_property
    def best(self) -> Vector:
        return self.learner.best()

    @cached_property
    def outlook(self) -> Outlook | None:
        return self.learner.outlook()

    @cached_property
    def chances(self) -> Vector:
        return self.learner.chances(self.question)


class LearnerReplay:
    """Tells a learner each item of evidence once.

    Args:
        new_learner: returns a learner that has been told nothing.
        ask: returns a learner's next question.
        recall: returns a candidate's performance.
        watches: whether the learner has any use for performances that were not aborted.
    """

    def __init__(
        self,
        reliability: Reliability,
        new_learner: Callable[[], QuestionLearner],
        ask: Callable[[QuestionLearner], Question],
        recall: Callable[[Candidate], Performance],
        watches: bool,
    ) -> None:
        self._reliability, self._new_learner, self._recall = reliability, new_learner, recall
        self._ask, self._watches = ask, watches
        self._state = LearnerState(new_learner(), ask)
        self._followed = reliability.revision
        self._told: list[Evidence] = []
        self._precomputed: dict[object, LearnerState] = {}
        # A learner that has had only the first item, for which it may have done slow preparation.
        self._primed: QuestionLearner | None = None

    @property
    def state(self) -> LearnerState:
        """The learner, having been told everything so far."""
        if self._followed != self._reliability.revision:
            self._rewind()
        for item in self._reliability.evidence[len(self._told) :]:
            self._state = self._prepared(item) or self._after(self._state.learner, item)
            self._precomputed = {}
            self._told.append(item)
            if len(self._told) == 1:
                self._primed = deepcopy(self._state.learner)
        return self._state

    def _rewind(self) -> None:
        """Go back to before any change. A second answer to the last pair needs no going back."""
        evidence, kept = self._reliability.evidence, len(self._told)
        if evidence[:kept] != self._told:
            primed = self._primed if evidence[:1] == self._told[:1] else None
            learner = self._new_learner() if primed is None else deepcopy(primed)
            self._state = LearnerState(learner, self._ask)
            self._precomputed, kept = {}, int(primed is not None)
        self._followed, self._told = self._reliability.revision, evidence[:kept]

    def precompute(self, item: WeightedAnswer) -> LearnerState:
        """Return the state that would follow an answer, and keep it in case that answer comes."""
        if item not in self._precomputed:
            self._precomputed[item] = self._after(deepcopy(self.state.learner), item)
        return self._precomputed[item]

    def _prepared(self, item: Evidence) -> LearnerState | None:
        """Return the precomputed state for an answer, which did not know how long it would take."""
        if not isinstance(item, WeightedAnswer):
            return None
        untimed = replace(item, feedback=replace(item.feedback, seconds=None))
        if state := self._precomputed.get(untimed):
            state.learner.took(item.feedback.seconds)
        return state

    def _after(self, learner: QuestionLearner, item: Evidence) -> LearnerState:
        if isinstance(item, Candidate):
            learner.observe(item.x, self._recall(item))
        elif isinstance(item, PeakLimit):
            learner.limit(item)
        elif isinstance(item, Inherited):
            question = Question(np.array(item.vectors), item.scenario) if item.vectors else None
            feedback = Feedback(item.answer, worst=item.worst)
            learner.recollect(Recollection(feedback, item.accuracy, question, item.metrics))
        else:
            sides, feedback = item.pair.candidates, item.feedback
            # A learner is told of a pair in the order in which it asked.
            if item.pair.first == "b":
                sides, feedback = sides[::-1], replace(feedback, answer=feedback.mirrored().answer)
            wanted = self._watches or any(side.aborted for side in sides)
            question = Question(np.array([side.x for side in sides]), sides[0].scenario)
            runs = [*map(self._recall, sides)] if wanted else None
            learner.learn(question, feedback, runs, item.accuracy)
        return LearnerState(learner, self._ask)
