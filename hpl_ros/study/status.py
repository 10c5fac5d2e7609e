"""A study's state, as plain data and as text."""

from dataclasses import asdict
from shlex import quote
from typing import Any

from hpl_ros.common.tables import GAINS_LAW, gains_by_state, text_table
from hpl_ros.problem import RequirementResult
from hpl_ros.study.archive import Archive
from hpl_ros.study.disagreement import DisagreementTest
from hpl_ros.study.requirement_text import amount, bound, finite_or_none, title
from hpl_ros.teachers.trust import VERDICT_WORDS

MOST_PRINTED_REQUIREMENTS = 12


def status(study: Archive, judges: DisagreementTest | None = None) -> dict[str, Any]:
    """Return what `hpl status --json` prints. Pass the same `judges` each time to save work."""
    history, header, best = study.history, study.history.header, study.best
    result, rematched = history.ending.result, len(history.ending.closings) > 1
    start = header.start["parameters"]
    # Any closing pair but the first is added to the budget.
    added = sum(pair.kind == "closing" for pair in history.timeline.pairs.values()) > 1
    asked = history.timeline.count + bool(history.timeline.open.pair and not result)
    return {
        "study": str(study.journal.folder),
        "task": header.problem["task"]["name"],
        "space": header.problem["space"],
        "learner": history.settings["learner"],
        "seed": header.seed,
        "judgments": history.timeline.count,
        "budget": max(history.settings["judgments"], asked * added),
        "aborts": len(history.aborts),
        "finished": bool(result),
        "reason": result and result.reason,
        "closing_check": result and result.closing,
        "verdict": result and result.verdict,
        "states": header.problem.get("columns") or [each.name for each in study.signals.state],
        "actuators": [signal.name for signal in study.signals.effort],
        **{key: value for key, value in best.items() if key != "x"},
        **{f"start_{key}": start[key] for key in ("gains", "parameters") if key in start},
        "requirements": finite_or_none(result.requirements) if result else [],
        "rematch": rematched,
        "winner_dropped": bool(result and result.loser),
        "model_mismatch": mismatch_notice(study),
        "no_effect": history.robot.no_effect or None,
        "disagreements": [
            asdict(each) | {"text": str(each)}
            for each in (judges or DisagreementTest(study)).disagreements()
        ],
        "operators": {
            name: {
                "accuracy": round(operator.trust.accuracy, 3),
                "verdict": operator.trust.verdict,
                "answers": operator.answers,
                "taken": operator.stance,
                "simulated": operator.simulated,
            }
            for name, operator in study.reliability.operators.items()
        },
    }


def mismatch_notice(study: Archive) -> str | None:
    """Say so if a live robot has left its model, and offer the fit if there can be one."""
    found, folder = study.history.robot.mismatch, quote(str(study.journal.folder))
    if found is None:
        return None
    if found.fittable:
        return f"{found.text} To fit the model: hpl fit TASK {folder} --output fitted.yaml"
    return f"{found.text} Check the masses, the sizes and the drives in its URDF and task file."


def describe(state: dict[str, Any]) -> str:
    """Return a status for a terminal, ending with the best controller and the folder."""
    lines = _standing(state) + _requirement_lines(state)
    lines += ["", *(_parameter_lines(state) if "parameters" in state else _gain_lines(state))]
    return "\n".join([*lines, "", f"Study: {state['study']}"])


def describe_stop(state: dict[str, Any]) -> str:
    """Return a few lines on a study cut short. K would push the reason off the screen."""
    folder = quote(state["study"])
    best = "parameters" if "parameters" in state else "K"
    return "\n".join([*_standing(state), f"For the best {best} so far: hpl status {folder}"])


def spent(state: dict[str, Any]) -> str:
    """Return "3 of 30 judgments". Late answers from several operators may exceed the budget."""
    budget = f" of {state['budget']}" if state["judgments"] <= state["budget"] else ""
    return f"{state['judgments']}{budget} judgments"


def requirements_of(state: dict[str, Any]) -> list[RequirementResult]:
    """Return a status's requirements: the missed ones, the other stated ones, then the floors."""
    results = [RequirementResult(**each) for each in state["requirements"]]
    return sorted(results, key=lambda each: (each.met, not each.stated))


def _standing(state: dict[str, Any]) -> list[str]:
    space = "" if "parameters" in state else f", {state['space']} space"
    lines = [f"{state['task']}{space}: {spent(state)}, {state['aborts']} aborted performances."]
    lines += [
        f"Judge {name!r}{' (simulated)' * judge['simulated']}: {judge['answers']} answers, "
        f"accuracy {judge['accuracy']:.2f}, {VERDICT_WORDS[judge['verdict']]}; "
        f"answers {judge['taken']}."
        for name, judge in state["operators"].items()
    ]
    lines += [each["text"] for each in state["disagreements"]]
    lines += filter(None, [state["model_mismatch"], state["no_effect"]])
    if state["finished"]:
        return [*lines, f"{state['reason']} {state['verdict']}"]
    return [*lines, f"Unfinished. To go on, add study:={quote(state['study'])}"]


def _requirement_lines(state: dict[str, Any]) -> list[str]:
    results = requirements_of(state)
    rows = [
        ("pass" if each.met else "FAIL", title(each), amount(each), bound(each))
        for each in results[:MOST_PRINTED_REQUIREMENTS]
    ]
    if not rows:
        return []
    lines = ["", text_table(("", "Requirements and floors", "value", "limit"), rows, names=2)]
    if rest := results[MOST_PRINTED_REQUIREMENTS:]:
        failed = sum(not each.met for each in rest)
        lines += [f"  And {len(rest)} more, of which {failed} fail; --json lists them."]
    return lines


def _parameter_lines(state: dict[str, Any]) -> list[str]:
    rows = [
        (name, f"{state['start_parameters'][name]:.6g}", f"{value:.6g}")
        for name, value in state["parameters"].items()
    ]
    return [text_table(("Parameter", "start", "best"), rows)]


def _gain_lines(state: dict[str, Any]) -> list[str]:
    timing = [f"{name} = {value:.6g}" for name, value in state["timing"].items()]
    return [f"Best {GAINS_LAW}; its rows here are x, in order:", _gains_table(state), *timing]


def _gains_table(state: dict[str, Any]) -> str:
    rows = [
        (name, *(f"{gain:.6g}" for gain in column))
        for name, column in gains_by_state(state["gains"], state["states"])
    ]
    if not rows:
        return "  (too large to show; `hpl status --json` and `hpl export` give it)"
    return text_table(("", *state["actuators"]), rows)
