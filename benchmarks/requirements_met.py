"""Is each stated requirement met, or else reported as missed? It fails if a report is wrong.

    python benchmarks/requirements_met.py [--judgments 12] [--seed 0] [--only TEXT]

Each value is worked out again here, with none of the package's code for metrics or margins.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import yaml

from hpl_ros.common.blas_threads import use_one_thread
from hpl_ros.common.files import shipped
from hpl_ros.robot.control.closed_loop import SampledPlant, open_loop
from hpl_ros.starters.problems import make_oracle
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.headless import tune
from hpl_ros.study.resume import open_study
from hpl_ros.study.status import status

STUDIES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
WRONG = ["WRONGLY met", "WRONGLY missed"]
COLUMNS = ["studies", "stated", "start met", "met", "reported missed", *WRONG]


def step_values(run, manoeuvre, joint):
    """Return the overshoot and the settling time, which is infinite if a move never settles."""
    t, y, reference = run.time, run.state[:, joint], run.reference[:, joint]
    assert np.isclose(np.abs(np.diff(reference)).sum(), abs(reference[-1] - reference[0]))
    there = np.abs(reference - reference[-1]) < 1e-12
    moves = [(y[0], reference[0], 0, 0)] * bool(abs(y[0] - reference[0]) > 1e-9)
    if not there[0]:
        leaves = np.argmax(np.abs(reference - reference[0]) > 1e-12)
        moves.append((reference[0], reference[-1], leaves, there.argmax()))
    changing = np.abs(np.diff(run.reference[:, run.signals.outputs], axis=0)) > 1e-12
    events = [*t[1:][np.diff(1 * changing, axis=0, prepend=0).max(axis=1) > 0], np.inf]
    events += [push["at"] for push in manoeuvre.get("pushes", [])]
    overshoot = settling = 0.0
    for origin, target, leaves, arrives in moves:
        end = np.sum(t < min(each for each in events if each > t[arrives]) - 1e-9)
        share = (y[:end] - target) / (target - origin)
        overshoot = max(overshoot, share[leaves:].max())
        inside = max([arrives, *(1 + np.flatnonzero(np.abs(share) > 0.02))])
        settling = max(settling, round(t[inside] - t[arrives], 9) if inside < end else np.inf)
    return {"overshoot": overshoot, "settling_time": settling}


def loop_values(task, gains):
    """Yield one actuator's margins at each crossing in a dense sweep, for all loops and poses."""
    w = np.geomspace(1e-3, np.pi / task.body.dt, 3000)
    z = np.exp(1j * w * task.body.dt)[:, None, None]
    for model in task.exact_models:
        controller = task.controller(np.array([gains])).linearise()
        a, b, (c,) = open_loop(SampledPlant(model, task.body.drive), controller)
        whole = -c @ np.linalg.solve(z * np.eye(len(b)) - a, b[None])
        for loop in 1 / np.einsum("fii->if", np.linalg.inv(np.eye(len(c)) + whole)) - 1:
            for key, level in (("phase_margin", np.abs(loop) - 1), ("gain_margin", loop.imag)):
                for i in np.flatnonzero(level[:-1] * level[1:] < 0):
                    at = -(loop[i] + (loop[i + 1] - loop[i]) * level[i] / (level[i] - level[i + 1]))
                    if key == "phase_margin":
                        yield key, abs(np.angle(at, deg=True))
                        yield "delay_margin", np.angle(at) % (2 * np.pi) / np.sqrt(w[i] * w[i + 1])
                    elif at.real > 0:
                        yield key, max(at.real, 1 / at.real)


def recomputed(task, spec, gains, own_runs=()):
    """Return {(requirement, subject): (worst value, met)}. A margin is of the worst actuator."""
    stated, found = spec["requirements"], {}
    manoeuvres = {"closing": spec.get("closing_manoeuvre")}
    manoeuvres |= {each["name"]: each.get("manoeuvre") for each in spec.get("scenarios", [])}
    runs = [*own_runs, *(task.perform(gains, scenario=name) for name in task.scenarios)]
    for run, key in ((run, key) for run in runs for key in stated if "margin" not in key):
        by_name = stated[key] if isinstance(stated[key], dict) else None
        of_effort = key in ("peak_effort", "saturation")
        names = task.body.actuators if of_effort else task.body.states[: run.state.shape[1] // 2]
        for i, name in enumerate(names):
            if by_name and name not in by_name:
                continue
            if of_effort:
                size = np.abs(run.effort[:, i])
                clipped = round(np.sum(size >= task.body.limits.effort[i]) * task.body.dt, 9)
                value = size.max() if key == "peak_effort" else clipped
            elif key == "final_error":
                value = np.sqrt(np.mean(run.error[run.time > 0.9 * run.time[-1] - 1e-9, i] ** 2))
            elif by_name or np.ptp(run.reference[:, i]):
                value = step_values(run, manoeuvres.get(run.scenario) or spec["manoeuvre"], i)[key]
            else:
                continue
            worst = max(np.inf if run.aborted else value, found.get((key, name), [0])[0])
            found[key, name] = worst, worst <= (by_name[name] if by_name else stated[key])
    margins = [key for key in stated if "margin" in key]
    crossings = list(loop_values(task, gains)) if margins else []
    for key in margins:
        worst = min((value for name, value in crossings if name == key), default=np.inf)
        found[key, ""] = worst, worst >= stated[key]
    return found


def run_study(folder, case, **given):
    """Return the counts of one study, and print each requirement that is missed or misreported."""
    text = (shipped("config") / f"{case.pop('task')}.yaml").read_text()
    spec = yaml.safe_load(text.replace("../urdf", str(shipped("urdf"))))
    given |= {key: case.pop(key) for key in ("space", "oracle")}
    (folder / "task.yaml").write_text(yaml.safe_dump(spec := spec | case))
    given |= {"task": str(folder / "task.yaml"), "study": str(folder / "study"), "judge": "oracle"}
    settings, problem = resolve(given)
    with open_study(settings, problem) as study:
        list(tune(study, problem.runner, make_oracle(problem.task, settings)))
        history, state = study.history, status(study.store)
        result = (not study.result.loser and history.ending.winner) or history.baseline
        own = study.store.recall(result)
    start = recomputed(problem.task, spec, state["start_gains"])
    found = recomputed(problem.task, spec, state["gains"], [own])
    reports = {
        (each["name"], each["subject"] * ("margin" not in each["name"])): each
        for each in state["requirements"]
        if each["stated"]
    }
    assert reports.keys() == found.keys(), f"{[*reports]} are reported, and {[*found]} are stated."
    counts = Counter({"start met": sum(met for _, met in start.values()), "stated": len(found)})
    for (key, subject), (value, met) in found.items():
        report = reports[key, subject]
        named = f"{key} of {report['subject']} is" in state["verdict"].partition("NOT met")[2]
        # The verdict, the flag and the value that is shown must all agree with the truth.
        shown = np.inf if report["lower_bound"] or report["value"] is None else report["value"]
        beyond = shown < report["limit"] if "margin" in key else shown > report["limit"]
        right = named == (not report["met"]) == beyond == (not met)
        outcome = ("reported missed", "met") if right else WRONG
        counts[outcome[int(met)]] += 1
        if not (right and met and np.isclose(shown, value, rtol=0.01, atol=1e-9)):
            print(f"  {outcome[int(met)]}: {key} {subject} is {value:.4g}, shown as {shown:.4g}")
    return counts + Counter(studies=1)


@click.command(help=__doc__)
@click.option("--judgments", default=12)
@click.option("--seed", default=0)
@click.option("--only", default="", help="Run the studies whose entry contains this text.")
def main(judgments, seed, only):
    use_one_thread()
    totals = {group: Counter() for group in [*STUDIES, "all"]}
    for group, cases in STUDIES.items():
        for case in (each for each in cases if only in f"{group} {each}"):
            print(case["task"], case["space"], case["requirements"], flush=True)
            with TemporaryDirectory() as folder:
                counts = run_study(Path(folder), dict(case), judgments=judgments, seed=seed)
            totals[group] += counts
            totals["all"] += counts
    print("\n| requirements |", " | ".join(COLUMNS), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    for group, counts in totals.items():
        print(f"| {group} |", " | ".join(str(counts[each]) for each in COLUMNS), "|")
    raise SystemExit(any(totals["all"][each] for each in WRONG))


if __name__ == "__main__":
    main()
