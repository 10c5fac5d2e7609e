"""Whole studies of a mass under PD control, judged by someone who wants it to overshoot."""

import json
from dataclasses import replace

import numpy as np
import pytest

from hpl_ros.robot.margins import margins
from hpl_ros.robot.requirements import motion_requirements
from hpl_ros.study.status import status

WILD = "def cost(run):\n    return (run.state[:, 0] / run.reference[-1, 0]).max() ** -8\n"
MASS = {
    "robot": {"a": [[0, 1], [0, 0]], "b": [[0], [1]], "joints": ["x"], "rate": 50},
    "limits": {"position": {"x": [-5, 5]}},
    "simulation": {"mass_scale": 1.2},
    "manoeuvre": {"duration": 4, "moves": [{"at": 0.2, "to": 1}]},
    "gains": {"space": "k", "k": [[9, 3]]},
}


@pytest.fixture
def tuned(start, play, tmp_path):
    def run(learner="taste", judgments=8, **sections):
        (tmp_path / "mass.yaml").write_text(json.dumps(MASS | sections))
        (tmp_path / "wild.py").write_text(WILD)
        given = {"task": str(tmp_path / "mass.yaml"), "oracle": f"{tmp_path}/wild.py:cost"}
        with start(learner=learner, judgments=judgments, **given) as study:
            play(study)
            return (
                study,
                status(study.store),
                study.problem.task.perform(study.result.parameters["gains"]),
            )

    return run


def test_the_questions_rotate_among_the_manoeuvres_and_the_result_keeps_the_floors(tuned):
    study, state, _ = tuned(judgments=12, manoeuvre=MASS["manoeuvre"] | {"offset": 0.3})
    pairs = [each.pair for each in study.history.judgments if each.pair.kind == "ordinary"]
    assert all(pair.a.scenario == pair.b.scenario for pair in pairs)
    assert len({pair.a.scenario for pair in pairs[:3]}) == 3
    shown = [side.parameters["gains"] for pair in pairs for side in pair.candidates]
    phases = [margins(study.problem.task, k).loops[0].phase for k in [*shown, state["gains"]]]
    assert min(phases) >= 30 and phases[-1] < 50


@pytest.mark.parametrize("learner", ["taste", "gaussian"])
def test_a_start_that_misses_a_requirement_is_mended_whatever_the_taste(tuned, learner):
    requirements = {"overshoot": 0.03, "settling_time": 1.2, "peak_effort": 25}
    study, state, run = tuned(learner, requirements=requirements)
    task = study.problem.task
    assert task.perform(task.start_gains).state[:, 0].max() > 1.15
    assert run.state[:, 0].max() <= 1.03 and np.abs(run.effort).max() <= 25
    assert np.abs(run.error[run.time > 1.4, 0]).max() <= 0.02
    assert all(each["met"] for each in state["requirements"])
    assert {each["name"] for each in state["requirements"]} >= {*requirements, "phase_margin"}


def test_a_stated_margin_that_the_start_misses_is_reached(tuned):
    study, state, _ = tuned(requirements={"phase_margin": 65})
    before, after = (
        margins(study.problem.task, state[key]).loops[0].phase for key in ("start_gains", "gains")
    )
    assert before < 55 and after >= 65


def test_requirements_that_conflict_are_named_with_how_near_it_came(tuned):
    # Moving 1 m in 0.5 s takes at least 16 m/s^2.
    _, state, run = tuned(judgments=3, requirements={"settling_time": 0.5, "peak_effort": 8})
    found = {each["name"]: each for each in state["requirements"]}
    missed = [name for name in ("settling_time", "peak_effort") if not found[name]["met"]]
    assert missed and "NOT met" in state["verdict"]
    assert all(f"{name} of" in state["verdict"] for name in missed)
    assert found["peak_effort"]["value"] == pytest.approx(np.abs(run.effort).max())


def test_one_number_for_all_joints_leaves_the_learner_free_when_one_joint_holds_still(tuned):
    two_masses = {"a": np.eye(4, k=2).tolist(), "b": np.eye(4, 2, -2).tolist()}
    study, _, run = tuned(
        judgments=3,
        robot=MASS["robot"] | two_masses | {"joints": ["x", "y"]},
        manoeuvre={"duration": 4, "moves": [{"at": 0.2, "to": {"x": 1}}]},
        gains={"space": "pd", "pd": {"p": 9, "d": 6}},
        requirements={"overshoot": 0.3, "settling_time": 3, "final_error": 0.1, "saturation": 0},
    )
    pairs = [each.pair for each in study.history.judgments]
    assert len(pairs) == 3 and all(np.abs(pair.a.x - pair.b.x).max() > 0.01 for pair in pairs)
    diverged = [replace(run, state=run.state + bad) for bad in (np.inf, 1e200)]
    slack = motion_requirements(study.problem.task).slack([run, *diverged])
    assert np.isfinite(slack).all() and (slack[1:].min(axis=1) < 0).all()
