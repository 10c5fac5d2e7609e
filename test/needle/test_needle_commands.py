import json

import pytest
from click.testing import CliRunner

from hpl_ros.cli.group import hpl


def run(line, *more):
    return CliRunner().invoke(hpl, [*line.split(), *map(str, more)], catch_exceptions=False)


def test_a_rollout_says_which_method_ran():
    line = "needle rollout -d 3 --trials 4 --workers 1"
    assert "by exact reduction" in run(line).output
    summary = json.loads(run(line, "--full-vector", "--decay", 0.99, "--json").output)
    assert (summary["method"], summary["nines"]) == ("full vector", pytest.approx(2))
    assert len(summary["trials"]) == 4


@pytest.mark.parametrize("job", ["episode", "bisect"])
def test_a_search_over_decays_names_the_best_and_draws(job, tmp_path):
    picture = tmp_path / "outcomes.svg"
    line = f"needle {job} -d 20 --gas 2000 --between 1.75 2.65 --rollouts 3 --workers 1 --plot"
    assert "Best: 2.2000 leading nines" in run(line, picture).output
    assert "wandering" in picture.read_text()


def test_a_trial_gives_its_path_and_draws_it(tmp_path):
    picture = tmp_path / "path.svg"
    result = json.loads(
        run("needle trial -d 3 --learner sweep --json --path --plot", picture).output
    )
    assert len(result["path"]) == result["judgments"] + 1
    assert result["path"][0]["best"] == [0, 0, 0]
    assert f"found after {result['judgments']}" in picture.read_text()


def test_a_trial_runs_a_users_own_learner(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("from hpl_ros.learners.sweep import SweepLearner as Mine\n")
    assert ": found after" in run("needle trial -d 3 --learner", f"{file}:Mine").output


def test_the_tax_is_reported():
    assert "loses 0% of the targets" in run("needle tax -d 20 --nines 1.5 --workers 1").output


@pytest.mark.parametrize(
    "line",
    [
        "needle trial --nines 2 --decay 0.9",
        "needle episode --plot out.doc",
        "estimate",
        "estimate --states 4",
        "estimate pendulum --states 4 --actuators 1",
        "estimate --states 4 --actuators 1 --wage nan",
    ],
)
def test_contradictory_or_missing_arguments_are_usage_errors(line):
    assert run(line).exit_code == 2


def test_an_estimate_prices_each_space():
    line = "estimate --states 100 --actuators 20 --seconds 36 --wage 50"
    rows = json.loads(run(line, "--json").output)["estimates"]
    assert {row["space"]: row["dimension"] for row in rows} == {"k": 2000, "qr": 120}
    for row in rows:
        judgments = row["judgments"]["expected"]
        priced = [row[name]["expected"] for name in ("hours", "wages", "bulk")]
        assert priced == pytest.approx([judgments / 100, judgments / 2, judgments / 100])
    text = run(line).output
    assert "Done means" in text
    assert "* Extrapolated" in text


def test_an_estimate_reads_a_tasks_spaces():
    rows = json.loads(run("estimate pendulum --json").output)["estimates"]
    assert {("k", 16), ("qr", 10)} <= {(row["space"], row["dimension"]) for row in rows}
    assert {row["space"] for row in rows if row["too_low"]} == {"k"}


def test_the_default_learner_is_priced_wherever_a_study_would_use_it():
    line = "estimate --states 40 --actuators 5 --seconds 36 --json"
    found = json.loads(run(line).output)
    assert {(row["space"], row["learner"]) for row in found["budgets"]} == {("qr", "taste")}
    assert {(r["space"], r["learner"]) for r in found["estimates"] if r["auto"]} == {("k", "sweep")}
    assert all(row["hours"] == pytest.approx(row["judgments"] / 100) for row in found["budgets"])
