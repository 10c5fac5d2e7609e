"""The criteria that judges care about, with their prior weights and printed labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Criterion:
    """One quality of a motion, which several metrics may measure.

    Attributes:
        minimise_label, setpoint_label: printed for a judge who wants less of it, or a set amount.
        minimise_prior, setpoint_prior: the prior weight of each, relative to the other criteria.
        is_control_cost: whether it is a cost of following the reference, and not a tracking error.
    """

    minimise_label: str
    setpoint_label: str
    minimise_prior: float
    setpoint_prior: float
    is_control_cost: bool = False


ERROR = Criterion("small errors", "some slack", 5, 0.7)
PEAK_ERROR = Criterion("low peak error", "some slack", 1.5, 0.4)
LATE_ERROR = Criterion("no lingering error", "some slack", 2, 0.2)
OVERSHOOT = Criterion("little overshoot", "some overshoot", 2, 5)
SETTLING = Criterion("quick settling", "a set pace", 1.5, 1)
RISE = Criterion("a quick response", "a set pace", 0.5, 4)
DURATION = Criterion("a quick finish", "a set pace", 4, 1.5)
RINGING = Criterion("no ringing", "some ringing", 0.1, 0.05)
SPEED = Criterion("calm motion", "a set pace", 1, 1.2, is_control_cost=True)
PEAK_SPEED = Criterion("low peak speed", "a set pace", 0.5, 1.2, is_control_cost=True)
JERK = Criterion("smooth motion", "some snap", 2, 0.2, is_control_cost=True)
EFFORT = Criterion("low effort", "some vigour", 3, 0.4, is_control_cost=True)
PEAK_EFFORT = Criterion("low peak effort", "some vigour", 1.2, 0.3, is_control_cost=True)
EFFORT_RATE = Criterion("smooth effort", "some snap", 2, 0.1, is_control_cost=True)

EFFORTS = (EFFORT, PEAK_EFFORT, EFFORT_RATE)
# Answers often cannot tell these apart. The first of each then labels the whole group.
RELATED_CRITERIA = (
    (ERROR, PEAK_ERROR, LATE_ERROR, OVERSHOOT, SETTLING, RISE, DURATION),
    EFFORTS,
    (JERK, SPEED, PEAK_SPEED, RINGING),
)
MIN_LABEL_PROBABILITY = 0.55
MIN_RISE_OVER_PRIOR = 0.15  # in probability, before a label is shown


def likely_labels(posterior: dict[str, float], prior: dict[str, float]) -> tuple[str, ...]:
    """Return up to three labels, likeliest first, given each label's probability."""

    def score(labels: list[str]) -> float:
        share, before = (
            sum(shares.get(each, 0) for each in labels) for shares in (posterior, prior)
        )
        return share if share >= max(MIN_LABEL_PROBABILITY, before + MIN_RISE_OVER_PRIOR) else 0

    scores = {label: score([label]) for label in posterior}
    for group in RELATED_CRITERIA:
        labels = [criterion.minimise_label for criterion in group]
        if not any(map(scores.get, labels)):
            scores[labels[0]] = score(labels)
    return tuple(sorted(filter(scores.get, scores), key=lambda each: (-scores[each], each))[:3])
