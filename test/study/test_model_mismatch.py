"""A live robot that does not move as its model does, and the fit that is then offered."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from hpl_ros import Task
from hpl_ros.cli.group import hpl
from hpl_ros.robot.spec.task import SimulationSpec
from hpl_ros.study.archive import Archive
from hpl_ros.study.status import describe, status


def perform_start_twice(study, *mass_scales):
    task = study.problem.task
    for seed, scale in enumerate(mass_scales):
        spec = task.spec.copy(update={"simulation": SimulationSpec(mass_scale=scale)})
        trial = study.advance()
        run = Task(task.name, spec, task.urdf).perform(trial.parameters.gains, seed)
        study.store.keep_raw_samples(trial, replace(run, effort=run.effort - task.plan().carried))
        study.store.performed(trial, run)
    study.advance()
    study.save()
    return run


@pytest.mark.parametrize("mass_scales", [(1.03, 1.04), (1.03, 1.3)])
def test_a_true_model_or_one_bump_gives_no_notice(start, mass_scales):
    with start(task="arm", robot="rehearsal", space="pd") as study:
        perform_start_twice(study, *mass_scales)
        assert status(study.store)["model_mismatch"] is None


def test_a_robot_that_is_merely_late_is_no_mismatch(start):
    with start(task="arm", robot="rehearsal", space="pd") as study:
        trial = study.advance()
        run = study.problem.simulator(trial)
        for rows, differs in ((6, False), (40, True)):
            late = replace(run, state=run.state[(np.arange(len(run.time)) - rows).clip(0)])
            assert bool(study.problem.mismatch(trial, late)) == differs


@pytest.mark.parametrize("scale", [0.6, 1.5])
def test_a_wrong_mass_that_feedback_hides_shows_in_the_efforts(start, scale):
    with start(task="pendulum", robot="rehearsal") as study:
        perform_start_twice(study, scale, scale)
        assert "the effort of 'cart_" in status(study.store)["model_mismatch"]


def test_a_balancer_is_offered_no_fit(start):
    with start(task="balancer", robot="rehearsal") as study:
        for _ in range(2):
            run = study.problem.simulator(trial := study.advance())
            study.store.performed(trial, replace(run, effort=3 * run.effort))
        notice = status(study.store)["model_mismatch"]
    assert "Check the masses" in notice and "hpl fit" not in notice


def test_the_operator_is_told_and_the_offered_fit_predicts_the_robot(start, tmp_path, caplog):
    folder, output = tmp_path / "study", tmp_path / "fitted.yaml"
    with start(task="arm", robot="rehearsal", space="pd") as study:
        model, real = study.problem.task, perform_start_twice(study, 1.3, 1.3)
    with Archive.read(folder) as archive:
        assert f"hpl fit TASK {folder}" in describe(status(archive))
    assert "does not move as its model does" in caplog.text

    CliRunner().invoke(hpl, ["fit", "arm", str(folder), "-o", str(output)], catch_exceptions=False)
    fitted, gains = Task.load(output), model.start_gains
    # The arm cancels the weight of its URDF, so it sags, and only the fitted task knows.
    errors = [abs(t.perform(gains, 1).state - real.state)[:, :7].mean() for t in (model, fitted)]
    assert errors[1] < errors[0] / 5
