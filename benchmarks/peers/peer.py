"""What the adapters share: the box that a peer searches, the screen, and what an abort means.

These adapters serve `hpl bench`, which tells a learner only about the pair that it has just asked
for. They do not keep the rules of replay that a study needs.
"""

import numpy as np

from hpl_ros.learners import Pair

RETREATS = 0.8 ** np.arange(40)


class Peer:
    """A subclass gives `propose()`, `learn(pair, side)` and `best()`.

    Args:
        reach: searches a box about the start whose corners are this many radii away, within the
            bounds. By default, all of the bounds.
    """

    def __init__(self, search, reach=np.inf):
        self.search = search
        half = reach * search.radius / np.sqrt(search.dimension)
        self.low, self.high = search.clip(search.start + np.array([[-half], [half]]))
        self._pair = None
        self._aborts = []

    def pulled(self, x, towards):
        """Return x, or the first allowed point on the way to a candidate that is known to be."""
        x = self.search.clip(x)
        if self.search.allows(x[None])[0]:
            return x
        line = towards + RETREATS[:, None] * (x - towards)
        return next(iter(line[self.search.allows(line)]), towards)

    def ask(self):
        if self._pair is None:
            self._pair = Pair(*self.propose())
        return self._pair

    def tell(self, pair, answer, performances=None, accuracy=None):
        self._answered((answer == "a") - (answer == "b"))

    def observe(self, x, performance):
        """Of a pair with an abort, the one that finished wins."""
        if self._pair is not None:
            self._aborts.append(bool(performance.aborted))
            if len(self._aborts) == 2:
                self._answered(self._aborts[1] - self._aborts[0])

    def _answered(self, side):
        """`side` is 1 if a won, -1 if b did, and otherwise 0."""
        self.learn(self._pair, side)
        self._pair, self._aborts = None, []
