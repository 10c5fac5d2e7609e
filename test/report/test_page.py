import json
import os
import re
import shlex
import shutil
import subprocess
from base64 import b64decode
from dataclasses import replace
from html import unescape
from urllib.parse import unquote

import numpy as np
import pytest

from hpl_ros import Performance, Task
from hpl_ros.errors import InvalidInput
from hpl_ros.export.export import export
from hpl_ros.feedback import Feedback
from hpl_ros.report.page import closing_report, write_report
from hpl_ros.report.svg_charts import SPAN, robot_charts
from hpl_ros.robot.runner import simulate_trial
from hpl_ros.starters.problems import make_oracle
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.archive import Archive
from hpl_ros.study.headless import tune
from hpl_ros.study.resume import open_study
from hpl_ros.study.settings import assignments

# Uses every control, and prints what a reader would see.
PROBE = """<script>
const drawings = [];
document.querySelectorAll(".motion").forEach((pane, i) => {
  document.querySelectorAll("#comparison > .heading button")[i].click();
  pane.querySelectorAll("button").forEach((button) => button.click());
  for (const share of [0, 1]) {
    const slider = Object.assign(pane.querySelector("input"), { value: share });
    slider.dispatchEvent(new Event("input"));
    pane.querySelectorAll("canvas").forEach((canvas) => drawings.push(canvas.toDataURL()));
  }
});
console.log(encodeURIComponent(JSON.stringify({
  text: document.body.innerText,
  scripts: document.scripts.length,
  drawings: new Set(drawings).size,
  requests: performance.getEntriesByType("resource").length,
  overflows: document.documentElement.scrollWidth > innerWidth,
})));
</script>"""
HARDWARE = {
    "route": "gains",
    "controller": "/never_reached",
    "gravity": "nobody",
    "safe_action": "hold",
    "homing": {"speed": 0.5},
}
INTERRUPTING_COST = """
costs = [3.0, 2.0, 1.0]
def cost(run):
    if not costs:
        raise KeyboardInterrupt
    return costs.pop()
"""
SPRING = {
    "robot": {"a": [[0, 1], [-1, 0]], "b": [[0], [1]], "rate": 50},
    "sensors": {},
    "manoeuvre": {"duration": 1, "offset": {"x1": 1}},
    "closing_manoeuvre": None,
    "gains": {"tolerances": {"position": 0.5, "effort": 1}},
}


def prefer_the_start(pair, truth):
    return Feedback(pair.first).mirrored().answer if pair.kind == "closing" else truth


def page_of(study):
    with Archive.read(study) as archive:
        return write_report(archive).read_text()


def words_of(study):
    shown = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page_of(study), flags=re.S)
    return " ".join(unescape(shown).split())


def in_chromium(study, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    (path := tmp_path / "probed.html").write_text(page_of(study) + PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--dump-dom",
    ] + ["--no-sandbox"] * (os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--host-resolver-rules=MAP * ~NOTFOUND"]
    done = subprocess.run(
        [chromium, *flags, path.as_uri()], capture_output=True, text=True, timeout=240
    )
    console = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    assert len(console) == 1, console or done.stderr
    return json.loads(unquote(console[0].split('"')[1]))


def test_in_a_browser_it_moves_with_no_errors_and_names_stay_text(study, awkward, tmp_path):
    seen = in_chromium(study, tmp_path)
    for text in [awkward["task"], awkward["operator"], *awkward["joints"], *awkward["notes"]]:
        assert text in seen["text"]
    assert (seen["scripts"], seen["requests"], seen["overflows"]) == (3, 0, False)
    # Two sides, at both ends of two manoeuvres. The sides begin each alike.
    assert seen["drawings"] >= 6


def test_a_plant_given_as_matrices_moves_in_a_browser_too(gantry_study, tmp_path):
    assert in_chromium(gantry_study(task=SPRING), tmp_path)["drawings"] == 4


def test_it_states_all_that_an_engineer_needs(study):
    words = words_of(study)
    with Archive.read(study) as archive:
        gain = archive.best["gains"][0][0]
    for fact in [
        "The winner beat the start",
        "The budget is spent",
        "Simulated judgments 10 of 10",
        "u = u_ff - K (x - x_ref)",
        "20 ms (50 Hz)",
        "Differenced from positions, with a first-order low-pass filter at 12 Hz",
        f"é m {gain:.5g} 20 0 0",
        "Stable on the model",
        "Phase degrees",
        "simulated reliable",
    ]:
        assert fact in words


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ({"task": SPRING}, ["Q x1 4 ", "R u1 1 "]),
        ({"space": "qr"}, ["plus a remainder"]),
        ({"space": "k"}, ["every entry of K, so it has no Q and R"]),
        ({"space": "motion"}, ["Timing: duration_1", "left K as it was"]),
        ({"stop_after": 0}, ["unfinished", "Nobody has judged yet"]),
        ({"stop_after": 6}, ["Best so far", "a simulation of both sides", "6 of 10"]),
        ({"accuracy": 0}, ["are inverted", " 0 of "]),
        ({"answer": lambda *_: "tie"}, ["The start is kept", "0 / 0 / 10 / 0 / 0"]),
        (
            {"answer": prefer_the_start},
            ["The winner LOST to the start", "Closing check lost"],
        ),
    ],
)
def test_every_kind_of_study_is_described_plainly(gantry_study, options, facts):
    words = words_of(gantry_study(**options))
    assert [fact for fact in facts if fact not in words] == []


def test_recordings_from_hardware_are_shown_as_they_were_with_their_aborts(gantry_study, tmp_path):
    gantry_study(task={"hardware": HARDWARE}, stop_after=0)
    given = {"task": tmp_path / "gantry.yaml", "study": tmp_path / "real", "robot": "hardware"}
    given = {key: str(value) for key, value in given.items()}
    with open_study(*resolve(given | {"judgments": 3, "learner": "gaussian"})) as study:
        while (trial := study.advance()) or study.pair:
            if not trial:
                study.store.judge(study.pair, Feedback("a"), "operator", simulated=False)
                continue
            run = simulate_trial(study.problem.task, trial)
            fault = (
                "<b>x</b> overheated" if trial.role == "A" and not study.history.aborts else None
            )
            # No simulation would command this.
            effort = np.full_like(run.effort, 43.2)
            study.store.performed(
                trial, Performance(run.time, run.state, run.reference, effort, fault)
            )
        study.save()
    words = words_of(tmp_path / "real")
    assert "recordings from hardware" in words
    assert "Peak effort N 43.2 43.2" in words
    assert "<b>x</b> overheated 1" in words
    assert (
        "hpl launch gantry.yaml space:=pd learner:=gaussian judgments:=3 seed:=0 robot:=" in words
    )


def test_its_files_and_its_command_reproduce_the_study(gantry_study, tmp_path, monkeypatch):
    study = gantry_study(seed=7, oracle="gentle", accuracy=0.9)
    page = page_of(study)
    monkeypatch.chdir(study)
    for name, content in re.findall(r'download="(.*?)" href=".*?,(.*?)"', page):
        (study / name).write_bytes(b64decode(content))
    _, verb, task, *words = shlex.split(unescape(re.search(r'"command">(.*?)<', page)[1]))
    assert verb == "tune"
    given = assignments(words) | {"task": task, "judge": "oracle"}
    with open_study(*resolve(given)) as again, Archive.read(study) as first:
        list(tune(again, again.problem.runner, make_oracle(again.problem.task, again.settings)))
        assert again.store.best["gains"] == first.best["gains"]


def test_a_chart_keeps_a_spike_of_one_sample_and_survives_nan():
    body, time = Task.load("pendulum").body, np.arange(5001) / 1000
    state, effort = np.zeros((5001, 8)), np.zeros((5001, 2))
    effort[1250, 0], state[-1] = 7, np.nan
    run = Performance(time, state, np.zeros_like(state), effort, signals=body.signals)
    chart = robot_charts(run, run, 5, np.empty((0, 2)))["Effort"][0]
    assert max(chart.lines[0][1], key=lambda point: point[1])[0] == SPAN / 4
    assert [label for _, label in chart.y_ticks] == ["0", "2", "4", "6"]


def test_a_users_file_is_kept_and_the_result_still_announced(study):
    (study / "report.html").write_text("mine")
    with Archive.read(study) as archive:
        assert "The result is saved, but the report was not written" in closing_report(archive)
        with pytest.raises(InvalidInput, match="in the way"):
            write_report(archive, study / "study.sqlite", force=True)
    assert (study / "report.html").read_text() == "mine"


def test_tune_writes_the_same_report_as_the_report_command(hpl, gantry_study, tmp_path):
    study = gantry_study(stop_after=3)
    tuned = hpl("tune", "gantry.yaml", f"study:={study}")
    assert tuned.stdout.endswith(f"Report: {study / 'report.html'}\n"), tuned.stderr
    assert hpl("report", study, "--output", "copy.html").stdout == "Report: copy.html\n"
    assert (tmp_path / "copy.html").read_text() == (study / "report.html").read_text()


def test_nothing_that_is_passed_on_names_a_folder_or_a_login(gantry_study, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "jdoe")
    (tmp_path / "cost.py").write_text("def cost(run): return float((run.error**2).sum())")
    extra = f"""<link name="/a/b"><visual><geometry><mesh filename="file://{tmp_path}/a b/c.stl"/>
    </geometry></visual><visual><geometry><mesh filename="package://kit/d/e.stl"/></geometry>
    </visual></link><joint name="j" type="fixed"><parent link="base"/><child link="/a/b"/></joint>
    <gazebo><parameters>{tmp_path}/f.yaml</parameters></gazebo>"""
    options = {"oracle": f"{tmp_path}/cost.py:cost", "from": str(gantry_study("earlier"))}
    study = gantry_study(
        task={"extra": extra}, operator="jdoe", notes=["hi"], accuracy=0, **options
    )
    with Archive.read(study) as archive:
        ending = archive.history.ending
        ending.result = replace(ending.result, verdict=f"'jdoe' ran {tmp_path}/cost.py")
        export(archive, tmp_path / "out")
        page = write_report(archive, tmp_path / "out/report.html").read_text()
    task, urdf = map(b64decode, re.findall(r'download=".*?" href=".*?,(.*?)"', page))
    files = [path.read_bytes() for path in (tmp_path / "out").rglob("*.*")]
    everything = b"".join([task, urdf, *files]).replace(b"\0", b"")
    assert not re.search(f"jdoe|{re.escape(tmp_path.name)}".encode(), everything)
    assert "'operator 1' ran cost.py" in unescape(page)
    assert "oracle:=cost.py:cost" in page
    for kept in (b'"c.stl"', b'"package://kit/d/e.stl"', b">f.yaml<", b'link="/a/b"'):
        assert kept in urdf


def test_judgments_past_the_budget_are_not_shown_as_a_share_of_it(study):
    with Archive.read(study) as archive:
        archive.history.settings["judgments"] = 4
        assert "<dd>10</dd>" in write_report(archive).read_text()


def test_a_push_is_not_reported_as_overshoot(gantry_study):
    # With p 20 and d 15 both axes are overdamped, so only the push takes one past its target.
    moves, pushes = [{"at": 0.1, "to": 0.1}], [{"at": 1.5, "over": 0.4, "effort": 20}]
    task = {
        "sensors": {},
        "manoeuvre": {"duration": 3, "moves": moves, "pushes": pushes},
        "gains": {"space": "pd", "pd": {"p": 20, "d": 15}},
    }
    assert "Overshoot m 0 0 " in words_of(gantry_study(task=task, stop_after=0))


def test_an_export_moves_the_report_of_an_earlier_result_aside(gantry_study):
    early = page_of(gantry_study(stop_after=6))
    with Archive.read(study := gantry_study()) as archive:
        export(archive, study.parent / "out", ["yaml"])
    assert [path.read_text() for path in study.rglob("outdated/*/report.html")] == [early]
    assert not (study / "report.html").exists()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("samples", "last"), [(1, 0), (2, np.nan), (30, np.inf), (30, 1e300)])
def test_a_start_that_aborted_in_any_state_gives_no_warning(study, monkeypatch, samples, last):
    recall = Archive.recall

    def cut_short(archive, candidate):
        run = recall(archive, candidate)
        if candidate.x.any():
            return run
        table = run.table()[:samples]
        table[-1, [1, 2, 3, 4, 9, 10]] = last
        return Performance.from_table(table, 4, "ran away", run.signals)

    monkeypatch.setattr(Archive, "recall", cut_short)
    with Archive.read(study) as archive:
        export(archive, study)
    words = words_of(study)
    assert "aborted: ran away" in words
    assert " nan " not in words


def test_it_opens_with_each_requirement_and_shows_the_baseline_in_every_scenario(gantry_study):
    # Holding 0.5 m within a micrometre is beyond sensors with a millimetre of noise.
    requirements = {"peak_effort": 45, "final_error": {"x": 1e-6}}
    words = words_of(gantry_study(task={"requirements": requirements}, stop_after=0))
    opening = words[: words.index("Before and after")]
    for fact in ["FAIL Final error of x", "pass Peak effort of y", "pass Disk margin", "1 of 7"]:
        assert fact in opening
    for fact in [
        "The start missed a requirement",
        "closing listed, simulated held out yes yes",
        "crossed derived, simulated tuned on",
        "Limit cycle",
    ]:
        assert fact in words


def test_slow_scenarios_are_named_and_left_out_unless_asked_for(study, monkeypatch):
    monkeypatch.setattr("hpl_ros.report.robustness.MOST_WORK", 1100)
    words = words_of(study)
    assert "closing listed" in words
    assert "slow to simulate: crossed;" in words
    with Archive.read(study) as archive:
        assert "slow to simulate" not in write_report(archive, every_scenario=True).read_text()


def test_a_dropped_winner_is_in_no_file_unless_asked_for(gantry_study, hpl):
    study = gantry_study(answer=prefer_the_start)
    words = words_of(study)
    assert "Closing pair: lost. Rematch: lost. The winner is dropped" in words
    with Archive.read(study) as archive:
        lost = archive.history.ending.result.loser["parameters"]["gains"]
        export(archive, study)
    assert f"{lost[0][0]:.5g}" not in words
    assert "NOT the study's result" in hpl("export", study, "--loser").stdout
    assert np.load(study / "gains.npz")["K"].tolist() == [[20, 0, 6, 0], [0, 20, 0, 6]]
    assert np.load(study / "loser_gains.npz")["K"].tolist() == lost
    for name in ("gains.yaml", "gains.h", "ros2_control.yaml"):
        assert "LOST" in (study / f"loser_{name}").read_text()
    assert "/closing/best" not in (study / "performances/metadata.yaml").read_text()


def test_a_study_that_dropped_no_winner_has_no_loser_to_export(study):
    with Archive.read(study) as archive, pytest.raises(InvalidInput, match="dropped no winner"):
        export(archive, study, loser=True)


def test_an_interrupted_study_keeps_no_report_of_its_earlier_result(gantry_study, hpl, tmp_path):
    page = page_of(study := gantry_study())
    (tmp_path / "stop.py").write_text(INTERRUPTING_COST)
    done = hpl("tune", "gantry.yaml", f"study:={study}", "judgments:=14", "oracle:=stop.py:cost")
    assert "Stopped" in done.stderr
    assert not (study / "report.html").exists()
    assert [path.read_text() for path in study.rglob("outdated/*/report.html")] == [page]
