"""What a study concluded, in words."""

from dataclasses import asdict
from typing import Literal

from hpl_ros.feedback import SIDES
from hpl_ros.problem import RequirementResult, Tuning
from hpl_ros.study.archive import Archive
from hpl_ros.study.limits import OperatorLimits
from hpl_ros.study.reliability import OperatorState, Reliability
from hpl_ros.study.storage.events import Candidate, Concluded
from hpl_ros.study.storage.history import History

Outcome = Literal["won", "lost", "undecided", "not run"]

CLOSING_WORDS = {
    "won": "The winner beat {baseline} in the blind closing check.",
    "lost": "The winner LOST to {baseline} in the blind closing check.",
    "undecided": "The winner did not beat {baseline} in the blind closing check, which was even.",
    "not run": "The winner has not been compared with {baseline} in a closing check.",
}


def conclusion(archive: Archive, baseline: Candidate, tuning: Tuning) -> Concluded:
    """Return the result: its parameters, why the study stopped, and what is known of them."""
    history, reliability, winner = (
        archive.history,
        archive.reliability,
        archive.history.ending.winner,
    )
    outcomes = closing_outcomes(history, reliability)
    # Only a won rematch overturns a loss.
    closing: Outcome = "won" if "won" in outcomes else outcomes[0] if outcomes else "not run"
    result = winner or baseline
    requirements = _requirements(archive, tuning, result)
    sentences = [_verdict(history, reliability, baseline, closing)]
    if len(outcomes) > 1:
        sentences.append(
            "That took a rematch." if closing == "won" else "A rematch did not change that."
        )
    if winner and closing == "lost":
        of_baseline = _requirements(archive, tuning, baseline)
        # Requirements hold whatever the taste.
        if _missed(requirements) < _missed(of_baseline):
            sentences.append(
                "The winner is kept, since it meets a requirement that the other misses."
            )
        else:
            sentences.append("The winner is dropped.")
            result, requirements = baseline, of_baseline
    if missed := "; ".join(str(requirements[i]) for i in sorted(_missed(requirements))):
        sentences += [f"Requirements NOT met: {missed}.", _likely_causes(requirements)]
    sentences += [
        stance_notice(name, state)
        for name, state in reliability.operators.items()
        if state.stance == "set aside" or state.changed_at
    ]
    loser = None
    if winner and result is not winner:
        loser = {"parameters": archive.parameters(winner).plain(), "x": winner.x.tolist()}
    return Concluded(
        archive.parameters(result).plain(),
        result.x.tolist(),
        "An operator finished the study." if history.ending.requests else "The budget is spent.",
        closing,
        " ".join(sentences),
        [asdict(each) for each in requirements],
        loser,
    )


def _requirements(archive: Archive, tuning: Tuning, seen: Candidate) -> list[RequirementResult]:
    return tuning.results(seen.x, archive.recall(seen)) + OperatorLimits(archive).results(seen)


def _missed(requirements: list[RequirementResult]) -> set[int]:
    return {i for i, each in enumerate(requirements) if each.stated and not each.met}


def _likely_causes(requirements: list[RequirementResult]) -> str:
    rivals = ["other requirements"] * (sum(each.stated for each in requirements) > 1)
    rivals += ["the floors"] * any(each.name.endswith("margin") for each in requirements)
    causes = " or ".join(filter(None, [", ".join(rivals), "the ranges that were searched"]))
    return f"No candidate for the result met them all. The cause may be {causes}."


def _verdict(
    history: History, reliability: Reliability, baseline: Candidate, closing: Outcome
) -> str:
    name = "the baseline" if baseline.x.any() else "the start"
    slots = [*history.ending.closings[:1], history.timeline.open]
    # A nominee that failed with one judgment left did so in the slot before the last.
    slots += [history.timeline.slots[max(1, history.timeline.number - 1)]]
    first, reason = next((each for slot in slots for each in slot.rejected.items()), (None, ""))
    if winner := history.ending.winner:
        replaced = (
            f" The winner replaces the learner's first choice, which failed: {reason}."
            if first and (first.x != winner.x).any()
            else ""
        )
        return CLOSING_WORDS[closing].format(baseline=name) + replaced
    if baseline.aborted:
        return (
            "No usable controller was found. The start does not finish the manoeuvre: "
            f"{baseline.aborted}. Make it gentler, or start from other values."
        )
    kept = f"The result is {name}" if baseline.x.any() else "The start is kept"
    if reliability.all_set_aside:
        return f"{kept}."
    if first:
        return f"{kept}, since each controller put forward failed validation: {reason}."
    if history.timeline.open.failed:
        return f"{kept}, since each controller put forward was aborted."
    within = " within the limits" * bool(history.timeline.limits)
    return f"{kept}, since the answers favoured nothing else{within}."


def stance_notice(operator: str, state: OperatorState) -> str:
    """Return how an operator's answers are being taken, and why."""
    if state.changed_at and state.stance != "set aside":
        later = "inverted" if state.stance == "inverted" else "heeded"
        return (
            f"{operator!r} swapped A and B at some point up to pair {state.changed_at}, so their "
            f"answers until then are set aside. Later ones are {later}."
        )
    if state.stance == "as given":
        return f"The answers of {operator!r} are taken as given."
    if state.stance == "inverted":
        return f"{operator!r} picks the worse side, so all of its answers are inverted."
    if state.in_question:
        return (
            f"{operator!r} has picked the plainly worse side several times, and may have A and B "
            "swapped. Their answers are set aside until they say, in the panel, whether that is so."
        )
    return (
        f"{operator!r} is unreliable: on pairs with a plain answer, theirs look random, "
        "so all of them are set aside."
    )


def closing_outcomes(history: History, reliability: Reliability) -> list[Outcome]:
    """Return how the winner did in the closing pair and in any rematch, of those answered."""
    outcomes: list[Outcome] = []
    for slot in (slot for slot in history.ending.closings if slot.judgments):
        given = slot.judgments.values()
        answers = [reliability.operators[j.operator].weigh(j.pair, j.meant) for j in given]
        decided = (each for each in answers if each.answer in SIDES)
        score = sum(1 if each.answer == each.pair.first else -1 for each in decided)
        # A skip is no comparison, and nor is an answer that is set aside.
        skipped = all(each.answer == "skip" for each in answers)
        outcomes.append(
            "not run" if skipped else "won" if score > 0 else "lost" if score else "undecided"
        )
    return outcomes
