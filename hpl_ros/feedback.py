"""What a judge says about the performances of one question."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Side = Literal["a", "b", "c", "d"]
SIDES: tuple[Side, ...] = get_args(Side)
Answer = Literal["a", "b", "c", "d", "tie", "both_bad", "skip"]
ANSWERS: tuple[Answer, ...] = get_args(Answer)
HintKind = Literal["faster", "calmer", "less_overshoot", "less_effort", "smoother"]
HINT_KINDS: tuple[HintKind, ...] = get_args(HintKind)


def answers_to(sides: int) -> tuple[Answer, ...]:
    """Return the answers that a question with this many performances can have."""
    return ANSWERS[:sides] + ANSWERS[len(SIDES) :]


@dataclass(frozen=True, slots=True)
class Hint:
    """What would most improve the chosen performance or, if none is chosen, all of them.

    Attributes:
        signal: the name of the one output or actuator that it is about, if any.
        at: the moment that it is about, in seconds into the performance, if any.
    """

    kind: HintKind
    signal: str = ""
    at: float | None = None

    def __str__(self) -> str:
        moment = "" if self.at is None else f" at {self.at:.3g} s"
        return self.kind.replace("_", " ") + f" on {self.signal}" * bool(self.signal) + moment


@dataclass(frozen=True, slots=True)
class Feedback:
    """One answer.

    Attributes:
        answer: the side that is preferred, or why none is.
        strength: how much better that side is, if the judge said.
        seconds: how long the judge took, if that is known.
        worst: the side is the worst of three or four, since an inverted judge chose it.
    """

    answer: Answer
    strength: Literal["much"] | None = None
    hints: tuple[Hint, ...] = ()
    seconds: float | None = None
    worst: bool = False

    @property
    def choice(self) -> Side | None:
        """The side that was chosen, or None if there is none."""
        return next((side for side in SIDES if side == self.answer), None)

    def pairwise(self, sides: int) -> list[tuple[tuple[int, int], Answer]]:
        """Return the answers about pairs of sides that this one implies."""
        if sides == 2 or self.choice is None:
            return [((side - 1, side), self.answer) for side in range(1, sides)]
        chosen = SIDES.index(self.choice)
        others = (side for side in range(sides) if side != chosen)
        return [((chosen, other), "b" if self.worst else "a") for other in others]

    def mirrored(self, sides: int = 2) -> "Feedback":
        """Return what this says if its judge picks the worst side. Their hints are not trusted."""
        if self.choice is None:
            return replace(self, hints=())
        if sides > 2:
            return replace(self, hints=(), worst=not self.worst)
        return replace(self, hints=(), answer="b" if self.choice == "a" else "a")
