"""A user's own learner, whose mistakes are reported as its own."""

from typing import Any

from hpl_ros.common.arrays import Vector
from hpl_ros.common.plugins import blamed_on, load_plugin
from hpl_ros.feedback import Answer
from hpl_ros.learners.protocol import Learner, Pair, Performances, Search
from hpl_ros.performance import Performance


class PluginLearner:
    """Builds `FILE.py:CLASS` as `CLASS(search, **options)`, and checks what it returns."""

    def __init__(self, name: str, search: Search, **options: Any) -> None:
        self._name = name
        self._search = search
        learner_class = load_plugin(name)
        with blamed_on(name):
            self._learner: Learner = learner_class(search, **options)

    def ask(self) -> Pair:
        with blamed_on(self._name):
            pair = self._learner.ask()
            a, b = map(self._search.vector, (pair.a, pair.b))
            return Pair(a, b, getattr(pair, "scenario", ""))

    def tell(
        self,
        pair: Pair,
        answer: Answer,
        performances: Performances | None = None,
        accuracy: float | None = None,
    ) -> None:
        pair = self._search.told(pair, answer, accuracy)
        with blamed_on(self._name):
            self._learner.tell(pair, answer, performances=performances, accuracy=accuracy)

    def observe(self, x: Vector, performance: Performance) -> None:
        with blamed_on(self._name):
            self._learner.observe(x, performance)

    def best(self) -> Vector:
        with blamed_on(self._name):
            return self._search.vector(self._learner.best())
