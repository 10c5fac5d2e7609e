"""A task with no model, through each command."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from ruamel.yaml import YAML

from hpl_ros import Archive
from hpl_ros.errors import InvalidInput, StudyError
from hpl_ros.export.export import export
from hpl_ros.export.parameter_files import read_values
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.report.compare import compare_studies
from hpl_ros.report.page import write_report
from hpl_ros.starters.resolve import complete, resolve
from hpl_ros.study.headless import pairs, start_performance, tune
from hpl_ros.study.resume import open_study
from hpl_ros.study.settings import Settings
from hpl_ros.study.status import status

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_study(task, folder, stop_after=None, **given):
    settings, starter = complete({"task": str(task), "study": str(folder)} | given, "oracle")
    with (
        open_study(settings, starter.problem(settings)) as study,
        starter.runner(settings) as runner,
    ):
        oracle = starter.oracle(settings, lambda: start_performance(study, runner))
        for count in tune(study, runner, oracle):
            if count == stop_after:
                break
        study.save()
        return status(study.store)


@pytest.fixture(scope="module")
def follower(tmp_path_factory):
    """A finished study whose task file and program are gone."""
    folder = tmp_path_factory.mktemp("follower")
    for name in ("follower.yaml", "follower.py"):
        shutil.copy(EXAMPLES / name, folder)
    with (folder / "follower.yaml").open("a") as file:
        file.write("requirements: {peak_effort: {forward: 0.8}}\n")
    text = (
        (folder / "follower.yaml").read_text().replace("trial:\n", "trial:\n  unjudged_runs: 1\n")
    )
    (folder / "follower.yaml").write_text(text)
    state = run_study(folder / "follower.yaml", folder / "study", judgments=3, choices=3, hints=1)
    for name in ("follower.yaml", "follower.py"):
        (folder / name).unlink()
    return folder / "study", state


def test_the_export_is_a_parameter_file_for_the_node(follower, tmp_path):
    study, state = follower
    with Archive.read(study) as archive:
        export(archive, tmp_path)
    best, start = (
        YAML(typ="safe").load(tmp_path / f"{n}.yaml") for n in ("parameters", "rollback")
    )
    assert best == {"/follower": {"ros__parameters": state["parameters"]}}
    assert start["/follower"]["ros__parameters"] == {"lookahead": 1, "speed": 0.6, "slowing": 0}
    assert type(start["/follower"]["ros__parameters"]["slowing"]) is float
    assert json.loads((tmp_path / "parameters.json").read_text()) == state["parameters"] != start
    assert state["parameters"]["speed"] <= 0.8
    rows = list(csv.DictReader((tmp_path / "judgments.csv").read_text().splitlines()))
    assert 0.2 <= float(rows[0]["c.speed"]) <= 1
    assert any(row["hints"] for row in rows)
    with AnyReader([tmp_path / "performances"]) as bag:
        assert {"/best/signals", "/start/reference", "/best/command"} <= bag.topics.keys()


def test_the_report_shows_the_signals_and_the_path(follower, tmp_path):
    with Archive.read(follower[0]) as archive:
        page = write_report(archive, tmp_path / "report.html").read_text()
    for words in ("Path: y against x", 'aria-label="turn"', "lookahead", "Peak effort of forward"):
        assert words in page
    assert str(follower[0].parent) not in page


def test_studies_are_compared_by_their_recordings(follower, study):
    folder, state = follower
    compared = compare_studies([str(folder)] * 2).plain()["controllers"]
    assert [each["parameters"] for each in compared[:2]] == [
        state["start_parameters"],
        state["parameters"],
    ]
    with pytest.raises(InvalidInput, match="one kind"):
        compare_studies([str(folder), str(study)])


def test_values_are_read_from_any_ros_parameter_file(tmp_path):
    entry = {"name": "Follow.gain[1]", "start": 2, "range": [1, 9], "array": [1, 2]}
    task = ParameterTask.from_sections("t", node="/a/b", parameters=[entry])
    file = tmp_path / "own.yaml"
    file.write_text("a: {b: {ros__parameters: {other: x, Follow: {gain: [1.0, 7.0]}}}}")
    assert read_values(file, task)[0].values == {"Follow.gain[1]": 7}
    file.write_text("/a/b: {ros__parameters: {Follow.gain: [1.0, 70.0]}}")
    with pytest.raises(InvalidInput, match="from 1 to 9"):
        read_values(file, task)


def test_neither_workers_nor_a_pause_nor_ros_change_a_result(write_task, tmp_path, hpl, namespace):
    pytest.importorskip("rclpy")
    noisy = "gain *= 1 + int(os.environ['HPL_SEED']) % 100 / 1000"
    two = [{"name": name, "start": 1, "range": [0.1, 10]} for name in ("gain", "idle")]
    given = {"judgments": 4, "learner": "gaussian"}
    task = write_task("command", noisy, {"workers": 1}, parameters=two)
    alone = run_study(task, tmp_path / "alone", **given)
    write_task("command", noisy, {"workers": 3}, parameters=two)
    run_study(task, tmp_path / "mixed", stop_after=2, **given)
    done = hpl("launch", task, "judge:=oracle", "study:=mixed", f"namespace:={namespace}")
    assert done.returncode == 0, done.stderr
    with Archive.read(tmp_path / "mixed") as archive:
        assert status(archive)["parameters"] == alone["parameters"]
        export(archive, tmp_path, ["yaml"])
    assert alone["parameters"]["gain"] > 1
    played = hpl("launch", task, "gains:=parameters.yaml", f"namespace:={namespace}")
    assert "Completed the 4 s manoeuvre" in played.stdout, played.stderr


def test_a_study_keeps_its_choice_of_preview_and_refuses_another_plant(write_task, tmp_path):
    given = {"task": str(write_task(signals=None)), "study": str(tmp_path / "study")}
    with open_study(*resolve(given)):
        pass
    write_task(code="time.sleep(0.01)", signals=None)
    problem = resolve(given)[1]
    assert problem.previews
    assert problem.signals.names("output") == ["y"]
    write_task(code="t = 2 * t", signals=None)
    with pytest.raises(StudyError, match="no longer runs the start"):
        resolve(given)


@pytest.mark.parametrize("use", [{"preview": True}, {"unjudged_runs": 3}])
def test_a_baseline_is_found_that_meets_what_the_start_misses(use):
    """A second-order step overshoots by exp(-pi z / sqrt(1 - z^2)): 5% at z = 0.69."""

    def step(values, seed):
        time, z, w = np.linspace(0, 12, 120), values["damping"], values["frequency"]
        phase = w * np.sqrt(1 - z**2) * time + np.arccos(z)
        return {"time": time, "y": 1 - np.exp(-z * w * time) * np.sin(phase) / np.sqrt(1 - z**2)}

    task = ParameterTask.from_sections(
        "step",
        parameters=[
            {"name": "damping", "start": 0.2, "range": [0.05, 0.95]},
            {"name": "frequency", "start": 2, "range": [1, 4]},
        ],
        signals={"outputs": [{"name": "y", "reference": 1}]},
        requirements={"overshoot": 0.05},
    )
    problem = ParameterProblem(task, step, **use)
    with open_study(Settings(learner="gaussian"), problem) as study:
        next(pairs(study, problem.runner))
        assert study.store.parameters(study.history.baseline).values["damping"] > 0.685
