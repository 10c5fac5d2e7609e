"""What a study does for a live robot, and what the panel shows of it. The robot is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt5.QtCore import QBuffer, Qt
from PyQt5.QtGui import QColor, QImage
from tasks import write_task

from hpl_ros.errors import InvalidInput
from hpl_ros.feedback import Feedback
from hpl_ros.judging.scenes import make_scene
from hpl_ros.judging.session import Session
from hpl_ros.panel.hardware_bar import LiveBar
from hpl_ros.panel.window import Window
from hpl_ros.robot.runner import simulate_trial
from hpl_ros.starters.problems import robot_record
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.messages import Command, Display, Live
from hpl_ros.study.resume import open_study
from hpl_ros.study.service import StudyService
from hpl_ros.study.storage.camera_frames import save_film

# Whatever it is told, it wants ten times the stiffness, or `STEP` more.
GREEDY = """
import numpy as np
from hpl_ros.learners import Pair

class Greedy:
    def __init__(self, *arguments, **options): pass
    def ask(self): return Pair(np.array([STEP, STEP, 0, 0]), np.zeros(4))
    def tell(self, *arguments, **options): pass
    def observe(self, *arguments): pass
    def best(self): return self.ask().a
"""


@pytest.fixture
def start(tmp_path):
    def open_(folder="study", step=2.3, hardware=None, **settings):
        (tmp_path / f"greedy{folder}.py").write_text(GREEDY.replace("STEP", str(step)))
        given = {"task": str(write_task(tmp_path, hardware=hardware or {})), "robot": "rehearsal"}
        given |= {"study": str(tmp_path / folder), "judgments": 5}
        given |= {"learner": f"{tmp_path}/greedy{folder}.py:Greedy"}
        return open_study(*resolve(given | settings))

    return open_


def perform(study, change=lambda trial, run: run):
    """Perform until there is a pair or a result, and return the trials."""
    trials = []
    while trial := study.advance():
        trials.append(trial)
        study.store.performed(trial, change(trial, simulate_trial(study.problem.task, trial)))
    return trials


def stiffest(trials):
    return max(trial.parameters.gains[0, 0] for trial in trials) / 40


def test_candidates_go_only_a_step_beyond_what_has_worked_even_across_restarts(start):
    reached = [1.0]
    for _ in range(6):
        with start() as study:
            reached.append(stiffest(perform(study)))
            if study.pair:
                study.store.judge(study.pair, Feedback("a"), "ada", simulated=False)
            study.save()
    steps = np.divide(reached[1:], reached[:-1])
    assert steps.max() <= 1.5
    assert steps[:3].min() > 1.35
    assert study.result.parameters["gains"][0][0] == pytest.approx(40 * reached[-1])
    worked, _ = robot_record(study.settings.study)
    assert max(controller.gains[0, 0] for controller in worked) == pytest.approx(40 * reached[-1])


def test_an_abort_halves_the_step(start):
    def fragile(trial, run):
        return replace(run, aborted="too stiff") if stiffest([trial]) > 1.3 else run

    with start() as study:
        assert stiffest(perform(study, fragile)) > 1.3
        assert len(study.history.aborts) == 1
        assert (
            1.15
            < max(side.parameters["gains"][0][0] for side in (study.pair.a, study.pair.b)) / 40
            <= 1.25
        )


def test_nothing_else_is_tried_until_the_start_has_worked_twice(start):
    outcomes = iter(["fell", None, "fell", None, None, None])
    with start() as study:
        trials = perform(study, lambda trial, run: replace(run, aborted=next(outcomes)))
    assert [stiffest([trial]) for trial in trials[:4]] == [1] * 4
    assert len({trial.key for trial in trials}) == 6


def test_a_rehearsal_warm_starts_hardware_but_vouches_for_no_gains(start, tmp_path):
    with start("rehearsed") as study:
        for _ in range(3):
            perform(study)
            study.store.judge(study.pair, Feedback("a"), "ada", simulated=False)
        study.save()
    real = {"controller": "/real", "backstop": "The drives time out."}
    with start(hardware=real, robot="hardware", **{"from": str(tmp_path / "rehearsed")}) as study:
        assert len(study.history.timeline.items) == 3
        assert stiffest(perform(study)) <= 1.5


@pytest.mark.parametrize("earlier", ["sim", "rehearsal"])
def test_a_warm_start_keeps_each_k_though_the_pushes_are_left_out(tmp_path, earlier):
    def open_(folder, pushes, **settings):
        pushed = {"pushes": [{"at": 0.1, "over": 0.1, "effort": {"lift": 5}}]}
        real = {"controller": "/real", "backstop": "The drives time out.", "pushes": pushes}
        task = write_task(tmp_path, manoeuvre=pushed, hardware=real)
        given = {"task": str(task), "study": str(tmp_path / folder), "space": "k"}
        return open_study(*resolve(given | {"learner": "gaussian"} | settings))

    with open_("earlier", True, robot=earlier) as study:
        perform(study)
        judged = [side.parameters["gains"] for side in (study.pair.a, study.pair.b)]
        study.store.judge(study.pair, Feedback("a"), "ada", simulated=False)
        study.save()
    with open_("later", False, robot="hardware", **{"from": str(tmp_path / "earlier")}) as study:
        (answer,) = study.history.timeline.items
        assert study.problem.space.gains(np.array(answer.vectors)) == pytest.approx(
            np.array(judged)
        )


@pytest.mark.parametrize(("action", "further"), [("repeat", True), ("spoilt", False)])
def test_a_pair_is_performed_again_at_no_cost_and_only_once(start, action, further):
    with start(reuse=0) as study:
        first, service = perform(study), StudyService(study)
        command = Command(action=action, pair=study.pair.id)
        service.take(command)
        again = perform(study)
        assert [trial.role for trial in again] == ["A", "B"]
        assert not {trial.key for trial in first} & {trial.key for trial in again}
        assert stiffest(again) == stiffest(first)
        assert (study.history.timeline.count, study.history.aborts) == (0, [])
        assert len(study.history.robot.recordings) == 4 + 2 * further
        with pytest.raises(InvalidInput, match="open pair"):
            service.take(command)


@pytest.mark.parametrize(("step", "alike"), [(1e-4, True), (0.3, False)])
def test_a_pair_that_differs_no_more_than_repeats_is_flagged(start, step, alike):
    def unsteady(trial, run):
        noise = np.random.default_rng(trial.seed).normal(0, 3e-4, run.state.shape)
        return replace(run, state=run.state + noise)

    with start(step=step) as study:
        perform(study, unsteady)
        assert StudyService(study).display(study.pair)[0].alike is alike


def picture(colour):
    image, file = QImage(32, 24, QImage.Format.Format_RGB32), QBuffer()
    image.fill(QColor(colour))
    image.save(file, "PNG")
    return bytes(file.data())


def test_the_panel_arms_stops_shows_the_run_and_then_the_films(start, qtbot):
    calls, sent = [], []
    with start() as study:
        window = Window(Session("ada", lambda record: "id"), "/hpl")
        qtbot.addWidget(window)
        bar = LiveBar(window, calls.append, sent.append)
        window.set_scene(make_scene(study.problem.task.record()))
        window.show()
        assert not bar.bar.isVisible()

        live = Live(robot="rehearsal", phase="disarmed", state=[0.2, 0, 0, 0], reference=[0] * 4)
        bar.on_live(live)
        qtbot.keyClick(window, "a", Qt.KeyboardModifier.ControlModifier)
        bar.on_live(live.copy(update={"phase": "performing", "role": "B", "elapsed": 0.3}))
        assert "Running B" in bar.words.text()
        assert window.pair_view.state.live[1].run.state[-1, 0] == 0.2
        window.grab()
        qtbot.keyClick(window, "a", Qt.KeyboardModifier.ControlModifier)
        qtbot.keyClick(window, Qt.Key.Key_Escape)
        assert calls == ["arm", "stop"]

        perform(study)
        service, pair = StudyService(study), study.pair
        save_film(study.settings.study, pair.b.key, [(0, picture("red")), (0.4, picture("blue"))])
        record, runs = service.display(pair)
        window.session.on_progress(service.progress())
        window.session.on_pair(Display(record.copy(update={"alike": True}), runs))
    window.refresh()
    bar.on_live(live.copy(update={"phase": "holding"}))
    assert not window.pair_view.state.live
    assert bar.alike.isVisible()
    for time, colour in ((0.3, "red"), (0.5, "blue")):
        window.pair_view.playback.scrub(time)
        assert bar.films.screens[1].picture.toImage().pixelColor(5, 5) == QColor(colour)
    qtbot.keyClicks(window, "rx")
    assert [(command.action, command.pair) for command in sent] == [
        ("repeat", pair.id),
        ("spoilt", pair.id),
    ]
    assert calls == ["arm", "stop", "stop"]
