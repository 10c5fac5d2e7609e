import csv
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from ruamel.yaml import YAML

from hpl_ros import Task
from hpl_ros.errors import InvalidInput
from hpl_ros.export.export import export
from hpl_ros.export.gains_file import GainsFile, gains_for
from hpl_ros.export.robot_files import RobotFiles
from hpl_ros.study.archive import Archive
from hpl_ros.study.storage.events import RobotChanged

START = [[20, 0, 6, 0], [0, 20, 0, 6]]
NODE = """
import json, sys, rclpy
rclpy.init(args=["--ros-args", "--params-file", sys.argv[1], "--params-file", sys.argv[2]])
node = rclpy.create_node(
    "controller", namespace=sys.argv[3], automatically_declare_parameters_from_overrides=True)
values = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
print(json.dumps(values, default=list))
"""
ROBOTS_OWN = """
/**:
  ros__parameters: {use_sim_time: false}
NAMESPACE/controller:
  ros__parameters: {gains.Joint.002.p: 1.0, gains.Joint.002.i: 2.0, gains.Joint.002.d: 3.0}
"""
PROGRAM = """
#include <stdio.h>
#include "gains.h"
#include "gains.h"
int main(void) {
    int row, column;
    printf("%s\\n%s\\n%s\\n%.17g", HPL_TASK, HPL_STATES[0], HPL_ACTUATORS[1], HPL_SAMPLE_TIME);
    for (row = 0; row < HPL_NUM_ACTUATORS; row++)
        for (column = 0; column < HPL_NUM_STATES; column++)
            printf(" %.17g %.17g", HPL_K[row][column], HPL_START_K[row][column]);
    return 0;
}
"""


def exported(study, *formats, folder=None, **options):
    """Export, and return the study's best controller as its journal has it."""
    with Archive.read(study) as archive:
        export(archive, folder or study, formats, **options)
        return archive.best


def parameters_of_a_node(first, second, namespace):
    command = [sys.executable, "-c", NODE, first, second, namespace]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def bag_of(path):
    topics = {}
    with AnyReader([path]) as bag:
        for connection, stamp, raw in bag.messages():
            message = bag.deserialize(raw, connection.msgtype)
            topics.setdefault(connection.topic, []).append((stamp, message))
    return topics


def test_the_command_writes_what_applies_and_says_why_not_the_rest(hpl, gantry_study, tmp_path):
    done = hpl("export", gantry_study(space="k"), "--output", "out/here")
    assert done.returncode == 0, done.stderr
    assert {path.name for path in (tmp_path / "out/here").iterdir()} == {
        *("gains.yaml", "rollback.yaml", "gains.npz", "gains.h"),
        *("judgments.csv", "notes.csv", "performances"),
    }
    assert "cross terms" in done.stdout


def test_a_real_node_loads_the_parameters_with_their_types(gantry_study, namespace):
    pytest.importorskip("rclpy")
    # Left bare, rcl would read these two names as a boolean and a number.
    study = gantry_study(task={"joints": ["y", "inf"]})
    gains = np.array(exported(study, "yaml", "ros2_control")["gains"])
    loaded = parameters_of_a_node(study / "gains.yaml", study / "ros2_control.yaml", namespace)
    expected = {
        "K": gains.ravel().tolist(),
        "law": "u = u_ff - K (x - x_ref)",
        "states": ["y", "inf", "y_velocity", "inf_velocity"],
        "state_units": ["m", "m", "m/s", "m/s"],
        "effort_units": ["N", "N"],
        "sample_time": 0.02,
        "velocity": "differenced",
        "velocity_filter": 12.0,
        "feedforward": "gravity",
        "gains.y.p": gains[0, 0],
        "gains.inf.d": gains[1, 3],
    }
    assert json.dumps({key: loaded[key] for key in expected}) == json.dumps(expected)


def test_tiny_gains_are_numbers_to_the_yaml_reader_of_ros_tools(study):
    pyyaml = pytest.importorskip("yaml")
    exported(study, "yaml")
    gains = [1e-05, 1e22, -0.0, 3.0, 0.0, 0.0, 0.0, 0.0]
    GainsFile.read(study / "gains.yaml").copy(update={"gains": gains}).write_yaml(study / "tiny")
    assert pyyaml.safe_load((study / "tiny").read_text())["/**"]["ros__parameters"]["K"] == gains


@pytest.mark.parametrize("compiler", [["cc", "-std=c89"], ["c++", "-std=c++11", "-x", "c++"]])
def test_the_header_compiles_and_holds_every_digit_and_name(study, awkward, compiler):
    if not shutil.which(compiler[0]):
        pytest.skip(f"there is no {compiler[0]} on PATH")
    gains = exported(study, "header")["gains"]
    (study / "main.c").write_text(PROGRAM)
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
    subprocess.run([*compiler, *strict, "main.c", "-o", "main"], cwd=study, check=True)
    *names, numbers = subprocess.check_output([study / "main"], text=True).split("\n")
    assert names == [awkward["task"], *awkward["joints"]]
    assert list(map(float, numbers.split())) == [0.02, *np.dstack([gains, START]).ravel()]


def test_the_numpy_file_needs_no_pickle(study, awkward):
    gains = exported(study, "numpy")["gains"]
    with np.load(study / "gains.npz", allow_pickle=False) as file:
        arrays = dict(file)
    assert arrays["K"].tolist() == gains
    assert arrays["actuators"].tolist() == awkward["joints"]
    assert (arrays["sample_time"], arrays["velocity_filter"]) == (0.02, 12)


def test_the_bag_reads_back_as_the_recorded_performances(study, awkward):
    exported(study, "mcap", every_performance=True)
    with Archive.read(study) as archive:
        winner = archive.journal.performance(archive.history.ending.winner.key, archive.signals)
        closing = archive.history.ending.closing.pair
        closing_winner = archive.journal.performance(
            getattr(closing, closing.first).key, archive.signals
        )
    bag = bag_of(study / "performances")
    assert (study / "performances/performances.mcap").read_bytes().startswith(b"\x89MCAP")
    stamps, states = zip(*bag["/best/joint_states"], strict=True)
    assert np.diff(stamps).tolist() == [20_000_000] * 100
    assert states[0].name == awkward["joints"]
    assert np.array_equal([[*m.position, *m.velocity] for m in states], winner.state)
    assert np.array_equal([m.effort for _, m in bag["/best/command"]], winner.effort)
    assert np.array_equal(
        [m.effort for _, m in bag["/closing/best/command"]], closing_winner.effort
    )
    assert bag["/start/reference"][-1][1].position == pytest.approx([0.5, 0.5])
    assert "/pair_9/b/command" in bag


@pytest.mark.parametrize("space", ["qr", "k", "pd", "motion"])
def test_exported_gains_reproduce_the_winning_performance_exactly(gantry_study, tmp_path, space):
    study = gantry_study(space=space)
    exported(study, "yaml", "numpy", "rollback", "header")
    with Archive.read(study) as archive:
        winner, start = map(archive.recall, (archive.history.ending.winner, archive.history.start))
    task = Task.load(tmp_path / "gantry.yaml")
    for name, recorded in [("gains.yaml", winner), ("gains.npz", winner), ("rollback.yaml", start)]:
        file, differences = gains_for(task, study / name)
        again = task.perform(file.controller.gains, file.seed, file.timing)
        assert np.array_equal(again.table(), recorded.table())
        assert not differences
    assert ("HPL_TIMING_DURATION_1" in (study / "gains.h").read_text()) == (space == "motion")


@pytest.mark.parametrize(("space", "reason"), [("k", "4 cross terms"), ("motion", "the timing")])
def test_ros2_control_gains_that_would_be_another_controller_are_refused(
    gantry_study, space, reason
):
    study = gantry_study(space=space)
    with pytest.raises(InvalidInput, match=reason):
        exported(study, "yaml", "ros2_control")
    assert not list(study.glob("*.yaml"))


def test_ros2_control_gains_win_over_the_robots_own_file(gantry_study, namespace):
    pytest.importorskip("rclpy")
    study = gantry_study(task={"joints": ["Joint.001", "Joint.002"]})
    gains = np.array(exported(study, "ros2_control")["gains"])
    (own := study / "robot.yaml").write_text(ROBOTS_OWN.replace("NAMESPACE", namespace))
    tuned = parameters_of_a_node(own, study / "ros2_control.yaml", namespace)
    rollback = parameters_of_a_node(own, study / "ros2_control_rollback.yaml", namespace)
    keys = [f"gains.Joint.002.{key}" for key in ("p", "i", "d", "u_clamp_min", "u_clamp_max")]
    assert [tuned[key] for key in keys] == [gains[1, 1], 2, gains[1, 3], -50, 50]
    assert [rollback.get(key) for key in keys] == [20, 2, 6, None, None]


@pytest.mark.parametrize(
    ("robot", "count", "expected"),
    [
        ("hardware", 6, [1, 3, 5, 2, 4, 6]),
        ("hardware", 4, [1, 3, 2, 4]),
        ("rehearsal", 6, [20, 6, 20, 6]),
    ],
)
def test_the_rollback_is_the_real_controllers_own_gains(study, tmp_path, robot, count, expected):
    """An older journal has each p and d, but no i."""
    own = [1, 2, 3, 4, 5, 6][:count]
    arming = {"route": "trajectory", "controller": "/left/arm", "original": own}
    with Archive.read(study) as archive:
        archive.history.settings["robot"] = robot
        archive.history.apply(0, RobotChanged("armed", arming))
        export(archive, tmp_path, ["ros2_control"])
    tuned, rollback = (
        YAML(typ="safe").load(tmp_path / name) for name in RobotFiles.formats["ros2_control"]
    )
    assert list(tuned) == list(rollback) == ["/left/arm"]
    assert list(rollback["/left/arm"]["ros__parameters"].values()) == expected


def test_ros2_control_gains_carry_the_verdict_as_a_comment(study):
    with Archive.read(study) as archive:
        ending = archive.history.ending
        ending.result = replace(ending.result, verdict="It LOST.\x07\u2028bad: [")
        export(archive, study, ["ros2_control"])
    assert "# It LOST." in (study / "ros2_control.yaml").read_text()
    assert list(YAML(typ="safe").load(study / "ros2_control.yaml")) == ["/**", "/**/*"]


def test_files_of_an_earlier_result_move_aside_unless_edited(gantry_study, caplog):
    study = gantry_study(stop_after=6)
    exported(study)
    exported(study, "yaml")
    assert not (study / "outdated").exists()
    header = (study / "gains.h").read_text()
    (study / "notes.csv").write_text("mine")
    exported(gantry_study(), "yaml")
    (moved,) = (study / "outdated").iterdir()
    names = {"gains.h", "gains.npz", "ros2_control.yaml", "judgments.csv", "performances"}
    assert {path.name for path in moved.iterdir()} == names
    assert not any((study / name).exists() for name in names)
    assert (moved / "gains.h").read_text() == header
    assert (study / "rollback.yaml").exists()
    assert str(moved) in caplog.text


@pytest.mark.parametrize(("age", "kept"), [(0, True), (3600, False)])
def test_files_listed_by_the_first_release_are_outdated_by_their_age(study, age, kept):
    (study / "gains.h").write_text("old")
    (study / ".written").write_text(sha256(b"old").hexdigest() + "\n")
    os.utime(study / "gains.h", (time.time() - age,) * 2)
    exported(study, "yaml")
    assert (study / "gains.h").exists() == kept


def test_formulas_stay_text_in_the_csv_files(study, awkward):
    exported(study, "csv")
    assert {row["operator"] for row in rows_of(study / "judgments.csv")} == {
        "'" + awkward["operator"]
    }
    markup, formula = awkward["notes"]
    assert [row["text"] for row in rows_of(study / "notes.csv")] == [markup, "'" + formula]


def test_an_inverted_judges_answers_are_listed_as_given_and_as_counted(gantry_study):
    given = []
    study = gantry_study(accuracy=0, answer=lambda _, truth: given.append(truth) or truth)
    exported(study, "csv")
    rows = rows_of(study / "judgments.csv")
    assert [row["answer"] for row in rows] == given
    assert {(row["taken"], row["answer"] + row["counted_as"]) for row in rows} == {
        ("inverted", "ab"),
        ("inverted", "ba"),
    }
    checks = [row for row in rows if row["kind"] == "check"]
    assert checks and all(row["counted_as"] == row["better_side"] for row in checks)


def test_an_unfinished_study_exports_its_best_so_far_and_says_so(gantry_study):
    study = gantry_study(stop_after=6)
    gains = exported(study)["gains"]
    file = GainsFile.read(study / "gains.yaml")
    assert file.controller.gains.tolist() == gains != START
    assert "unfinished" in file.verdict


def test_a_study_replaces_its_own_files_as_it_goes_on(gantry_study):
    early = exported(gantry_study(stop_after=4), "yaml")["gains"]
    study = gantry_study()
    late = exported(study, "yaml")["gains"]
    assert GainsFile.read(study / "gains.yaml").controller.gains.tolist() == late != early


@pytest.mark.parametrize("owner", ["the user", "an editor", "another study"])
def test_anyone_elses_file_stops_the_whole_export_unless_forced(study, gantry_study, owner):
    out = study.parent / "out"
    exported(gantry_study() if owner == "another study" else study, "rollback", folder=out)
    path = out / "rollback.yaml"
    edits = {"the user": "mine", "an editor": path.read_text() + "# checked\n"}
    path.write_text(theirs := edits.get(owner, path.read_text()))
    with pytest.raises(InvalidInput, match="--force"):
        exported(study, "yaml", "rollback", folder=out)
    assert (list(out.iterdir()), path.read_text()) == ([path], theirs)
    exported(study, "rollback", folder=out, force=True)
    assert path.read_text() != theirs


def test_bad_arguments_are_explained(study):
    with pytest.raises(InvalidInput, match="Did you mean 'yaml'"):
        exported(study, "yml")
    with pytest.raises(InvalidInput, match="is a file"):
        exported(study, "yaml", folder=study / "study.sqlite")
    with pytest.raises(InvalidInput, match="Cannot write in"):
        exported(study, "yaml", folder=study / "study.sqlite" / "below")
    (study / "gains.h").mkdir()
    with pytest.raises(InvalidInput, match="in the way"):
        exported(study, "header", force=True)
