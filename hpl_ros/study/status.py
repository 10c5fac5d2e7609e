"""A study's state, as plain data and as text."""

from typing import Any

from hpl_ros.study.chronicle import Chronicle


def status(study: Chronicle) -> dict[str, Any]:
    """Return what `hpl status --json` prints."""
    history, header, best = study.history, study.history.header, study.best
    result = history.result or {}
    return {
        "study": str(study.journal.folder),
        "task": header["task"]["name"],
        "space": header["space"],
        "learner": history.settings["learner"],
        "seed": header["seed"],
        "judgments": history.count,
        "budget": history.settings["judgments"],
        "aborts": len(history.aborts),
        "finished": bool(result),
        "reason": result.get("reason"),
        "closing_check": result.get("closing"),
        "verdict": result.get("verdict"),
        "states": header["states"],
        "actuators": header["actuators"],
        "gains": best["gains"],
        "timing": best["timing"],
        "start_gains": header["start"]["gains"],
        "operators": {
            name: {
                "accuracy": round(juror.trust.accuracy, 3),
                "verdict": juror.trust.verdict,
                "answers": juror.answers,
                "taken": juror.stance,
                "simulated": juror.simulated,
            }
            for name, juror in study.jury.jurors.items()
        },
    }


def describe(state: dict[str, Any]) -> str:
    """Return a status for a terminal, ending with the best K and the folder."""
    lines = [
        f"{state['task']}, {state['space']} space: {state['judgments']} of {state['budget']} "
        f"judgments, {state['aborts']} aborted performances."
    ]
    lines += [
        f"Judge {name!r}{' (simulated)' * judge['simulated']}: {judge['answers']} answers, "
        f"accuracy {judge['accuracy']:.2f}, {judge['verdict']}; answers {judge['taken']}."
        for name, judge in state["operators"].items()
    ]
    ending = f"{state['reason']} {state['verdict']}"
    lines += [ending if state["finished"] else "Unfinished. Give this folder as study:= to go on."]
    lines += ["", "Best K in u = u_ff - K (x - x_ref), transposed; its rows here are x, in order:"]
    lines += _gains_table(state)
    lines += [f"{name} = {value:.6g}" for name, value in state["timing"].items()]
    return "\n".join([*lines, "", f"Study: {state['study']}"])


def _gains_table(state: dict[str, Any]) -> list[str]:
    if len(state["states"]) * len(state["actuators"]) > 400:
        return ["  (too large to show; `hpl status --json` and `hpl export` give it)"]
    first = max(map(len, state["states"]))
    width = max(12, *map(len, state["actuators"])) + 2
    return ["  " + " " * first + "".join(f"{name:>{width}}" for name in state["actuators"])] + [
        f"  {name:<{first}}" + "".join(f"{round(gain, 9) + 0:>{width}.6g}" for gain in column)
        for name, *column in zip(state["states"], *state["gains"], strict=True)
    ]
