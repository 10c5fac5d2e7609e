"""What the panel says about where the study stands."""

from math import expm1
from typing import Any

from hpl_ros.judging.hints import hint_words
from hpl_ros.judging.session import ANSWERS, Session
from hpl_ros.study.messages import BEST, Progress
from hpl_ros.trial import NOMINAL

# The search for a baseline sends no heartbeat while it computes.
LONGEST_SEARCH = 120  # seconds
# Before this, the learner's estimates say more about its prior than about the operator.
FEWEST_JUDGMENTS_FOR_OUTLOOK = 6
MISMATCH = "The robot does not move as its model does. See hpl status."


def headline(session: Session) -> tuple[str, str]:
    """Return the title, and a line to go with it."""
    progress, pair = session.study.progress, session.shown and session.shown[0]
    if not progress:
        return "Connecting", ""
    if session.reviewing == BEST and progress.state == "finished":
        return "Finished", verdict(progress.status)[0]
    if session.reviewing == BEST:
        return "Best so far", "Against the start. Enter goes back."
    if pair and session.reviewing:
        given = [ANSWERS[mine.answer] for mine in session.study.answers if mine.pair == pair.id]
        said = f'You said "{given[0]}". Answer to change that' if given else "Answer it"
        return f"Question {pair.number} again", f"{said}, or Enter goes back."
    if progress.state == "paused":
        return "Paused", ""
    question = "Which is best?" if pair and len(pair.sides) > 2 else "Which is better?"
    if session.overtaken:
        return question, "Someone else answered first. Yours counts too; Enter moves on."
    if progress.seeking:
        return "Preparing", ""
    # To call it a rematch would tell the judge which controller they had just picked.
    if pair and pair.rematch:
        return question, "One more closing pair, to be sure."
    if pair and pair.closing_manoeuvre:
        return question, "This is the closing pair."
    if pair and pair.hinted_by == session.study.operator and session.study.models_taste:
        return question, f"In answer to your hint: {hint_words(pair.hints)}."
    return question, ""


def verdict(status: dict[str, Any]) -> tuple[str, str]:
    """Return how a study ended, in one line, and then the rest of its verdict."""
    first, _, rest = status["verdict"].partition(". ")
    missed = sum(not each["met"] for each in status["requirements"])
    misses = f"; {missed} requirement{'s are' if missed > 1 else ' is'} NOT met" * bool(missed)
    return f"{first.rstrip('.')}{misses}.", rest


def advice(session: Session) -> str:
    """Return what the bottom line says to a new operator, while it has no notice."""
    first = session.can_hint and not session.study.answered_pairs
    return "Pick the one that you like. There is no right answer, and U undoes a slip." * first


def provenance(session: Session) -> str:
    """Return where the performances on screen come from."""
    if not session.shown:
        return ""
    pair = session.shown.pair
    recorded = any(side.recorded for side in pair.sides)
    if pair.id == BEST:
        return "" if recorded else "Both are simulated."
    # That side is the best so far, or the start, so it is not named.
    recording = "One side is a recording of an earlier run. " * (recorded and not pair.simulated)
    return (recording + f"Scenario: {pair.scenario}" * (pair.scenario != NOMINAL)).strip()


def waiting_for(session: Session, namespace: str) -> str:
    """Return why there is no pair on screen."""
    if not session.study.progress:
        return f"Looking for a study in the namespace {namespace}"
    if session.study.state == "finished" and session.reviewing == BEST:
        return "Waiting for the study to write its report"
    if _searching(session):
        return (
            "Looking for a controller that meets the requirements. There is nothing to judge yet."
        )
    if session.study.silence:
        return "Waiting for the study to come back"
    if session.reviewing:
        return "Fetching the performances"
    if session.study.state == "paused":
        return "The study is paused. P resumes it."
    if session.study.unacknowledged:
        return "Saving"
    if session.study.state == "preparing":
        return "Waiting for the robot to perform"
    return "Waiting for the question to arrive"


def warning(session: Session) -> str:
    if _searching(session):
        return ""
    # A finished study is silent while it writes its report.
    if not session.study.silence or (
        session.study.state == "finished" and not session.study.unsaved
    ):
        progress = session.study.progress
        status = progress.status if progress else {}
        if no_effect := status.get("no_effect"):
            return f"{str(no_effect).partition('. ')[0]}. See hpl status."
        return MISMATCH if status.get("model_mismatch") else ""
    kept = (
        "What you sent will be delivered"
        if session.study.unacknowledged
        else "This panel reconnects"
    )
    return f"No message from the study for {session.study.silence:.0f} s. {kept} when it is back."


def _searching(session: Session) -> bool:
    study = session.study
    seeking = study.progress and study.progress.seeking and study.state == "preparing"
    return bool(seeking) and study.silence < LONGEST_SEARCH


def may_finish(progress: Progress) -> bool:
    """Return whether to suggest finishing. Answers from an earlier study do not make it time."""
    judged = progress.status.get("judgments", 0) >= FEWEST_JUDGMENTS_FOR_OUTLOOK
    return progress.enough and judged and progress.state != "finished"


def outlook(progress: Progress) -> list[str]:
    """Return a line on each thing that the learner has something to say about."""
    if progress.gained is None or progress.remaining is None:
        return []
    if progress.status["judgments"] < FEWEST_JUDGMENTS_FOR_OUTLOOK:
        return ["It is too early to say how it is going."]
    saving = -expm1(-max(progress.gained, 0))
    gained = f"The best seems {saving:.0%} better than the start"
    return [
        f"{gained if saving >= 0.01 else 'Nothing clearly beats the start yet'}, with about "
        f"{progress.remaining:.0%} of the possible gain to come.",
        *[f"You seem to want: {', '.join(progress.cares)}."] * bool(progress.cares),
    ]
