"""Functions and commands, each in real processes."""

import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from hpl_ros.errors import PluginError
from hpl_ros.parameters.space import NamedValues
from hpl_ros.study.settings import Settings
from hpl_ros.trial import Trial

PLAYING = Settings(gains="any")
# Starts a child, and notes its id.
WITH_A_CHILD = """
    child = subprocess.Popen(["sleep", "100"])
    with open("children", "a") as file:
        print(child.pid, file=file)
"""


def trial(gain):
    return Trial(NamedValues({"gain": gain}), 0)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(folder):
    pids = {int(line) for line in (folder / "children").read_text().split()}
    assert pids
    found = psutil.process_iter(["status"])
    return [each for each in found if each.pid in pids and each.info["status"] != "zombie"]


@pytest.mark.parametrize(
    ("kind", "code", "reason"),
    [
        ("python", "if p['gain'] > 5: print('last words'); 1 / 0", "ZeroDivisionError at line 7"),
        ("python", "if p['gain'] > 5: print('last words'); os.kill(os.getpid(), 9)", "SIGKILL"),
        ("command", "if gain > 5: sys.exit('last words')", "exited with status 1"),
        ("command", "if gain > 5: print('last words'); sys.exit()", "wrote nothing"),
    ],
)
def test_a_crash_that_repeats_aborts_the_candidate(local_trial, caplog, kind, code, reason):
    with local_trial(kind, code).pool(PLAYING) as pool:
        assert reason in pool(trial(6.0)).aborted
        run = pool(trial(2.0))
    assert "last words" in caplog.text
    assert run.state[:, 0] == pytest.approx(1 - np.exp(-2 * run.time))


def test_the_reason_for_an_abort_names_files_without_their_folders(local_trial, caplog):
    code = "if p['gain'] > 5: raise OSError(\"3 m/s in '/srv/Ann Lee/data/table.csv'\")"
    with local_trial("python", code).pool(PLAYING) as pool:
        assert pool(trial(6.0)).aborted == (
            "the trial failed twice: lag.py:run raised OSError at line 7: 3 m/s in 'table.csv'"
        )
    assert "/srv/Ann Lee/data/table.csv" in caplog.text


def test_a_crash_that_does_not_repeat_is_not_blamed(local_trial, caplog):
    code = "if not os.path.exists('once'): open('once', 'w'); sys.exit(2)"
    with local_trial("command", code).pool(PLAYING) as pool:
        assert not pool(trial(6.0)).aborted
    assert "tried again" in caplog.text


def test_no_candidate_is_blamed_once_the_start_fails_too(local_trial):
    pool = local_trial("command", "sys.exit('no licence')").pool(PLAYING)
    with pool, pytest.raises(PluginError, match=r"(?s)starting values.*no licence"):
        pool(trial(6.0))


def test_a_hang_is_ended_with_all_that_it_started(local_trial, tmp_path):
    code = WITH_A_CHILD + "    time.sleep(100 * (gain > 5))"
    with local_trial("command", code, {"timeout": 1.5}).pool(PLAYING) as pool:
        assert "did not end within 1.5 s" in pool(trial(6.0)).aborted
        assert not alive(tmp_path)


def test_a_trial_does_not_outlive_a_killed_study(write_task, tmp_path):
    task = write_task("command", WITH_A_CHILD + "    time.sleep(100)")
    with subprocess.Popen(
        [sys.executable, "-m", "hpl_ros", "check", task], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as hpl:
        until(lambda: (tmp_path / "children").exists() and (tmp_path / "children").read_text())
        hpl.kill()
    until(lambda: not alive(tmp_path))


def test_prepared_trials_run_together(local_trial):
    code = """
        open(f"began {gain}", "w")
        while not (os.path.exists("began 2.0") and os.path.exists("began 3.0")):
            time.sleep(0.01)
    """
    with local_trial("command", code, {"workers": 2, "timeout": 20}).pool(PLAYING) as pool:
        pool.prepare([trial(2.0), trial(3.0)])
        assert not pool(trial(2.0)).aborted


@pytest.mark.parametrize(
    ("code", "preview", "independent"),
    [
        ("p['gain'] += np.random.rand()", True, True),
        ("time.sleep(0.004)", False, True),
        ("p['gain'] += np.random.default_rng().random()", False, False),
    ],
)
def test_only_a_quick_repeatable_function_is_its_own_preview(
    local_trial, code, preview, independent
):
    problem, _ = local_trial("python", code).surveyed()
    assert (problem.previews, problem.unjudged_runs) == (preview, 0 if preview else 3)
    assert problem.found["independent"] == independent


def test_commands_that_share_something_run_one_at_a_time(local_trial):
    code = """
        open("shared", "a").write(f"{gain} ")
        time.sleep(0.4)
        gain = max(map(float, open("shared").read().split()))
    """
    trial = local_trial("command", code)
    assert trial.workers(trial.surveyed()[0]) == 1
