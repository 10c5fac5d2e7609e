"""What one answer says, for the learners that keep a centre and a spread about it."""

from math import erfc, exp, pi, sqrt

from hpl_ros.learners.protocol import Answer, Performances

# A judge this near to a coin toss is not listened to.
COIN_TOSS = 0.05


def preference(answer: Answer, performances: Performances | None, accuracy: float | None) -> int:
    """Return 1 if `a` is the better, -1 if `b` is, and 0 if the judgment does not say.

    A candidate that aborted loses to one that did not, whatever the answer. A liar's answer is
    turned round.
    """
    if performances is not None and any(run.aborted for run in performances):
        return bool(performances[1].aborted) - bool(performances[0].aborted)
    side = (answer == "a") - (answer == "b")
    if accuracy is None or accuracy >= 0.5 + COIN_TOSS:
        return side
    return -side if accuracy <= 0.5 - COIN_TOSS else 0


def both_failed(answer: Answer, performances: Performances | None) -> bool:
    """Return whether the pair strayed too far on both sides."""
    return answer == "both_bad" or (
        performances is not None and all(run.aborted for run in performances)
    )


def pull(lead: float, accuracy: float) -> float:
    """Return how far an answer moves the mean of a unit Gaussian belief towards the winner.

    `lead` is t, how far the mean already lies on the winner's side of the plane midway between
    the pair. With p the judge's accuracy, and phi and Phi the normal density and distribution,

        pull = (2p - 1) phi(t) / (1 - p + (2p - 1) Phi(t)).

    For p < 1 it vanishes on both sides, so an answer about a distant pair moves nothing.
    """
    edge = 2 * accuracy - 1
    density = exp(-lead * lead / 2) / sqrt(2 * pi)
    return edge * density / (1 - accuracy + edge * erfc(-lead / sqrt(2)) / 2)
