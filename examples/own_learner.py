"""A learner of your own: the champion meets a challenger, and the winner stays on.

hpl bench examples/own_learner.py:Challenger gaussian
hpl tune pendulum learner:=examples/own_learner.py:Challenger
"""

import numpy as np

from hpl_ros.learners import Pair


class Challenger:
    def __init__(self, search, step=0.7):
        self.search = search
        self.champion = search.start
        self.spread = step * search.radius / np.sqrt(search.dimension)
        self.heard = 0

    def ask(self):
        # Seeded by what has been heard, so that asking twice gives the same pair.
        random = np.random.default_rng([self.search.seed, self.heard])
        steps = self.spread * random.standard_normal((32, self.search.dimension))
        guesses = self.search.clip(self.champion + steps * 0.9 ** np.arange(32)[:, None])
        allowed = guesses[self.search.allows(guesses)]
        return Pair(self.champion, allowed[0] if len(allowed) else self.champion)

    def tell(self, pair, answer, performances=None, accuracy=None):
        self.heard += 1
        if answer not in ("a", "b") or (accuracy is not None and accuracy <= 0.5):
            return
        winner, loser = (pair.a, pair.b) if answer == "a" else (pair.b, pair.a)
        # A pair may come from elsewhere, and only a defeat of the champion unseats it.
        if np.array_equal(loser, self.champion):
            self.champion = winner

    def observe(self, x, performance):
        if performance.aborted:
            self.heard += 1
            self.spread *= 0.8

    def best(self):
        return self.champion
