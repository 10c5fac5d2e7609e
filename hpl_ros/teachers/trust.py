"""How far to trust one operator, and when to ask them a pair whose answer is known.

A liar cannot be told from an honest judge of opposite taste by ordinary answers. So the belief
about the operator's accuracy p moves only on checks: pairs in which one performance is plainly
worse by every measure. Ordinary answers can call for a check, and do nothing else.
"""

import math
from typing import Literal

import numpy as np

from hpl_ros.errors import InvalidInput

Verdict = Literal["teacher", "liar", "unreliable", "unknown"]

# The accuracies that an operator may have, and how common each is. A liar mirrors a teacher.
_TEACHERS = np.array([0.7, 0.8, 0.9, 0.98])
_SHARES = np.array([0.04, 0.16, 0.35, 0.45])
_ACCURACIES = np.concatenate([_TEACHERS, 1 - _TEACHERS, [0.5]])
_PRIOR = np.concatenate([0.84 * _SHARES, 0.08 * _SHARES, [0.08]])
_KINDS: dict[Verdict, slice] = {
    "teacher": slice(0, 4),
    "liar": slice(4, 8),
    "unreliable": slice(8, 9),
}
# The chance, at each check, that the operator has changed: tired, or swapped the buttons.
_CHANGE = 0.005
_FRESH = np.concatenate([0.4 * _SHARES, 0.3 * _SHARES, [0.3]])
# A verdict is reached at this probability, and stands for as long as it is more likely than not.
_PROOF: dict[Verdict, float] = {"teacher": 0.96, "liar": 0.85, "unreliable": 0.75}

# A study of the default length can afford few checks, so the standard rises only after it.
_SHORT_STUDY = 30
_LATER_PROOF = 0.993
_SPOT_GAP = 3

# Predictions are often too sure of themselves, so only this share of their confidence is believed.
_CREDENCE = 0.6
_FIRST_ALARM = 2.5


class Trust:
    """The belief about one operator. Tell it every judgment of theirs, in order."""

    def __init__(self) -> None:
        self._belief = _PRIOR
        self._verdict: Verdict = "unknown"
        self._judgments = 0
        self._checks = 0
        self._last_check = 0
        self._owed = 0
        self._surprise = 0.0
        self._alarm = _FIRST_ALARM

    def checked(self, right: bool) -> None:
        """Take the answer, as given, to a pair whose answer is known."""
        self._judgments += 1
        self._checks += 1
        self._last_check = self._judgments
        expected = right != (self._verdict == "liar")
        self._owed = max(self._owed - 1, 0) if expected else min(self._owed + 1, 2)
        belief = (1 - _CHANGE) * self._belief + _CHANGE * _FRESH
        belief *= _ACCURACIES if right else 1 - _ACCURACIES
        self._belief = belief / belief.sum()
        if self._verdict != "unknown" and self._chance(self._verdict) < 0.5:
            self._verdict = "unknown"
        for verdict, proof in _PROOF.items():
            if self._chance(verdict) >= proof:
                self._verdict = verdict

    def answered(self, agreement: float) -> None:
        """Take an ordinary answer of a or b.

        `agreement` is the chance that the answer, as given, is the true one according to earlier
        evidence; 0.5 if nothing is known. Page's cumulative sum of ln(0.5 / chance of the answer)
        grows while a coin explains the answers better than that evidence does.
        """
        if not 0 <= agreement <= 1:
            raise InvalidInput(f"agreement is a chance, from 0 to 1, not {agreement}.")
        self._judgments += 1
        lean = (2 * agreement - 1) * (-1 if self._verdict == "liar" else 1)
        self._surprise = max(self._surprise - math.log1p(_CREDENCE * lean), 0)
        if self._surprise > self._alarm:
            self._owed = max(self._owed, 1)
            self._surprise = 0
            # Each alarm needs more than the last, so a taste that is merely hard to predict
            # costs few checks.
            self._alarm *= 1.3

    @property
    def verdict(self) -> Verdict:
        return self._verdict

    @property
    def accuracy(self) -> float:
        """The chance that an answer, as given, is true. Below 0.5 for a liar."""
        return float(self._belief @ _ACCURACIES)

    @property
    def weight(self) -> float:
        """The accuracy to give a learner, for answers that are inverted if this is a liar."""
        accuracies = 1 - _ACCURACIES if self._verdict == "liar" else _ACCURACIES
        usable = accuracies >= 0.5
        return float(np.average(accuracies[usable], weights=self._belief[usable]))

    @property
    def wants_check(self) -> bool:
        """Whether the next pair should be one whose answer is known."""
        if self._checks >= 40 + math.sqrt(self._judgments):
            return False
        if self._verdict in ("unknown", "unreliable") or self._owed:
            return True
        if self._chance(self._verdict) < _PROOF[self._verdict]:
            return True
        if self._judgments < _SHORT_STUDY:
            return False
        since = self._judgments - self._last_check
        if self._chance(self._verdict) < _LATER_PROOF:
            return since >= _SPOT_GAP
        return since >= self._last_check

    def _chance(self, verdict: Verdict) -> float:
        return float(self._belief[_KINDS[verdict]].sum())
