"""A learner of pairs, in the form that a study drives."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.feedback import Feedback
from hpl_ros.learners.protocol import (
    Learner,
    Outlook,
    Pair,
    Question,
    QuestionLearner,
    Recollection,
)
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance


class PairAdapter:
    """Implements `QuestionLearner`, and leaves out all that `tell` cannot take."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def question(self, choices: int = 2, reuse: bool = False) -> Question:
        pair = self._learner.ask()
        return Question(np.array([pair.a, pair.b]), pair.scenario)

    def learn(
        self,
        question: Question,
        feedback: Feedback,
        performances: Sequence[Performance] | None = None,
        accuracy: float | None = None,
    ) -> None:
        for (a, b), answer in feedback.pairwise(len(question.xs)):
            pair = Pair(question.xs[a], question.xs[b], question.scenario)
            runs = (performances[a], performances[b]) if performances else None
            self._learner.tell(pair, answer, performances=runs, accuracy=accuracy)

    def observe(self, x: Vector, performance: Performance) -> None:
        self._learner.observe(x, performance)

    def best(self) -> Vector:
        return self._learner.best()

    def recollect(self, earlier: Recollection) -> None:
        if earlier.question:
            self.learn(earlier.question, earlier.feedback, accuracy=earlier.accuracy)

    def took(self, seconds: float | None) -> None:
        pass

    def limit(self, limit: PeakLimit) -> None:
        pass

    def probes(self, count: int) -> Matrix:
        return np.empty((0, 0))

    def chances(self, question: Question) -> Vector:
        return np.full(len(question.xs), 0.5)

    def outlook(self) -> Outlook | None:
        return None


def for_questions(learner: Learner) -> QuestionLearner:
    return learner if isinstance(learner, QuestionLearner) else PairAdapter(learner)
