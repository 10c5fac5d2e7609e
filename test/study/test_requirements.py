"""Whole studies of a mass under PD control, judged by someone who wants it to overshoot."""

import json
from dataclasses import replace

import numpy as np
import pytest

from hpl_ros.robot.margins import margins
from hpl_ros.robot.requirements import motion_requirements
from hpl_ros.robot.spec.task import TaskSpec
from hpl_ros.robot.task import Task
from hpl_ros.study.messages import Command
from hpl_ros.study.service import StudyService
from hpl_ros.study.status import status
from hpl_ros.study.study import Study

WILD = "def cost(run):\n    return (run.state[:, 0] / run.reference[-1, 0]).max() ** -8\n"
MASS = {
    "robot": {"a": [[0, 1], [0, 0]], "b": [[0], [1]], "joints": ["x"], "rate": 50},
    "limits": {"position": {"x": [-5, 5]}},
    "simulation": {"mass_scale": 1.2},
    "manoeuvre": {"duration": 4, "moves": [{"at": 0.2, "to": 1}]},
    "gains": {"space": "k", "k": [[9, 3]]},
}
PD = {"space": "pd", "pd": {"p": 9, "d": 6}}


@pytest.fixture
def tuned(start, play, tmp_path):
    def run(learner="taste", judgments=8, limit=None, **sections):
        (tmp_path / "mass.yaml").write_text(json.dumps(MASS | sections))
        (tmp_path / "wild.py").write_text(WILD)
        given = {"task": str(tmp_path / "mass.yaml"), "oracle": f"{tmp_path}/wild.py:cost"}
        with start(learner=learner, judgments=judgments, **given) as study:
            if limit:
                StudyService(study).take(Command(action="limit", limit=limit))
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
    assert len(missed) == 1 and "NOT met" in state["verdict"]
    assert all(f"{name} of" in state["verdict"] for name in missed)
    assert found["peak_effort"]["value"] == pytest.approx(np.abs(run.effort).max())


def test_one_number_for_all_joints_leaves_the_learner_free_when_one_joint_holds_still(tuned):
    two_masses = {"a": np.eye(4, k=2).tolist(), "b": np.eye(4, 2, -2).tolist()}
    study, _, run = tuned(
        judgments=3,
        robot=MASS["robot"] | two_masses | {"joints": ["x", "y"]},
        manoeuvre={"duration": 4, "moves": [{"at": 0.2, "to": {"x": 1}}]},
        gains=PD,
        requirements={"overshoot": 0.3, "settling_time": 3, "final_error": 0.1, "saturation": 0},
    )
    pairs = [each.pair for each in study.history.judgments]
    assert len(pairs) == 3 and all(np.abs(pair.a.x - pair.b.x).max() > 0.01 for pair in pairs)
    diverged = [replace(run, state=run.state + bad) for bad in (np.inf, 1e200)]
    slack = motion_requirements(study.problem.task).slack([run, *diverged])
    assert np.isfinite(slack).all() and (slack[1:].min(axis=1) < 0).all()


@pytest.mark.parametrize("requirements", [{"overshoot": 0}, {"phase_margin": 89}])
def test_a_limit_of_zero_or_out_of_reach_leaves_something_to_choose(tuned, requirements):
    study, _, _ = tuned(judgments=2, requirements=requirements, gains=PD, drive={"lag": 0.2})
    pairs = [each.pair for each in study.history.judgments]
    assert min(np.abs(pair.a.x - pair.b.x).max() for pair in pairs) > 0.01


def mass_task(**sections):
    spec = MASS | sections
    return Task("mass", TaskSpec.parse(spec, "mass"), None)


def test_a_command_that_is_clipped_at_its_required_peak_has_room():
    task = mass_task(limits={"effort": 4}, requirements={"peak_effort": 4})
    run, stated = task.perform(task.start_gains), motion_requirements(task)
    (result,) = stated.results([run])
    assert (result.value, result.met) == (4, True) and stated.slack([run]) > 0.5


def test_the_room_before_saturation_is_the_share_of_the_effort_that_is_spare():
    task = mass_task(limits={"effort": 10}, requirements={"saturation": 0})
    run = task.perform(task.start_gains)  # The peak force is p, which is 9.
    assert motion_requirements(task).slack([run]).item() == pytest.approx(0.1, abs=1e-3)


def test_the_slack_does_not_jump_when_a_late_ripple_leaves_the_settling_band():
    task = mass_task(requirements={"settling_time": 1})
    run, stated = task.perform(task.start_gains), motion_requirements(task)

    def with_ripple(size):
        error = np.where(run.time < 0.7, -run.reference[:, 0], size * (abs(run.time - 2) < 0.09))
        return with_error(run, error)

    inside, outside = with_ripple(0.0199), with_ripple(0.0201)
    results = [stated.results([each])[0] for each in (inside, outside)]
    assert [(round(each.value, 2), each.met) for each in results] == [(0.5, True), (1.9, False)]
    assert 0.01 > stated.slack([inside]) > 0 > stated.slack([outside]) > -0.01


def with_error(run, error):
    return replace(run, state=run.reference + np.c_[error, 0 * error])


def test_a_move_that_never_settles_makes_the_settling_time_a_lower_bound():
    moves = [{"at": 0.2, "to": 1}, {"at": 0.7, "to": 2}]
    task = mass_task(manoeuvre={"duration": 4, "moves": moves}, requirements={"settling_time": 2})
    run = task.perform(task.start_gains)
    late = with_error(run, -0.5 * (abs(run.time - 0.94) < 0.75))
    (result,) = motion_requirements(task).results([late])
    assert not result.met and "is more than 1 s (at most 2 s)" in str(result)


@pytest.mark.parametrize("key", ["settling_time", "saturation"])
def test_a_time_that_equals_its_limit_is_met(key):
    task = mass_task(limits={"effort": 4}, requirements={key: 0.7})
    run = task.perform(task.start_gains)
    during = abs(run.time - 0.54) < 0.35  # 35 samples of 20 ms, from the step on
    run = replace(with_error(run, -1.0 * during), effort=4.0 * during[:, None])
    (result,) = motion_requirements(task).results([run])
    assert (result.value, result.met) == (0.7, True)


LONGER = [{"name": "longer", "manoeuvre": {"duration": 4, "moves": [{"at": 0.2, "to": 2}]}}]


def test_an_operators_limit_holds_in_every_scenario_that_is_shown(tuned):
    # The peak force is at the step: p in the nominal scenario, and 2 p in the longer one.
    limit = {"quantity": "effort", "signal": "u1", "most": 19}
    _, state, _ = tuned(
        "gaussian", limit=limit, scenarios=LONGER, closing_manoeuvre=MASS["manoeuvre"]
    )
    peak, reported = 2 * state["gains"][0][0], state["requirements"][-1]
    assert peak <= 19
    assert (reported["value"], reported["scenario"]) == (pytest.approx(peak), "longer")


def test_the_result_is_the_nearest_candidate_to_a_limit_that_none_keeps(tuned, monkeypatch):
    offered = [[-0.1, 0], [-0.3, 0], [0.1, 0], [-0.2, 0], [-0.15, 0], [-0.05, 0]]

    def next_offer(study):
        return np.array(offered[len(study.history.timeline.open.rejected)], float)

    monkeypatch.setattr(Study, "recommendation", next_offer)
    limit = {"quantity": "effort", "signal": "u1", "most": 0.01}
    study, state, _ = tuned("gaussian", 2, limit, gains=PD)
    assert study.result.x == [-0.3, 0] and "NOT met: peak_effort" in state["verdict"]
