import numpy as np
import pytest
from PyQt5.QtWidgets import QLabel

from hpl_ros import Performance
from hpl_ros.judging import status_text
from hpl_ros.judging.plot_series import menus
from hpl_ros.judging.scenes import make_scene
from hpl_ros.panel import info_pages
from hpl_ros.study.messages import Display, Live, PairRecord, SideRecord

SPEC = {
    "robot": {"a": [[0, 1], [-1, 0]], "b": [[0], [1]], "joints": ["mass"], "rate": 10},
    "manoeuvre": {
        "duration": 4,
        "moves": [{"at": 1, "to": 0.5}],
        "pushes": [{"at": 3, "effort": 1}],
    },
    "gains": {"tolerances": {"position": 0.2, "effort": 2}},
    "requirements": {"overshoot": 0.1, "settling_time": 1, "final_error": 0.03, "peak_effort": 7},
}


@pytest.fixture
def scene():
    return make_scene({"name": "mass", "spec": SPEC})


@pytest.fixture
def run():
    """It lags its step by 0.1 m for good, until the push takes it 0.25 m past the target."""
    time = np.arange(41) / 10
    reference = np.column_stack([0.5 * (time >= 1), 0 * time])
    state = np.column_stack([0.4 * (time > 1) + 0.35 * (time > 3), 0 * time])
    return Performance(time, state, reference, np.zeros((41, 1)))


def test_the_plots_have_a_line_for_each_requirement(scene, run):
    position, error, effort = (menu[0].required(scene.drawn(run).run) for menu in menus(scene))
    lines = [(1, 2.9, 0.55), (2, 2.9, 0.49), (2, 2.9, 0.51), (3.6, 4, 0.47), (3.6, 4, 0.53)]
    assert np.allclose(position, lines)
    assert np.allclose(error, np.array(lines) - [0, 0, 0.5])
    assert effort == [(0, 4, -7), (0, 4, 7)]
    assert menus(scene)[0][0].required(scene.drawn(run, scenario="larger").run) == []


@pytest.mark.parametrize("robot", ["pendulum"])
def test_a_plot_follows_the_axis_that_moves_until_the_operator_chooses(window, harness):
    view, task = window.pair_view, harness.study.problem.task
    runs = [task.perform(k * task.start_gains, scenario="second axes, light") for k in (1, 1.3)]
    display = Display(view.display.pair.copy(update={"scenario": runs[0].scenario}), runs)
    view.present(display)
    assert view.plots[1].signal.name == "pole_y error"
    view.plots[1].next_signal()
    view.present(display)
    assert view.plots[1].signal.name == "cart_x error"


def test_a_push_is_no_overshoot_and_an_unsettled_move_says_so(scene, run):
    side = SideRecord(performance="")
    pair = PairRecord(id="1", study="", number=1, a=side, b=side)
    page = info_pages.numbers(pair, "AB", [run, run], scene, blind=False)
    assert ">0.25<" not in page[page.index("Overshoot") : page.index("Final error")]
    assert "&gt; 1.9" in page


def test_a_rematch_is_asked_and_counted_and_the_end_lists_the_floors(window, harness):
    session, study = window.session, harness.study
    while not session.shown[0].closing_manoeuvre:
        harness.answer(session, study.pair.first)
    for _ in range(2):
        said, budget = status_text.headline(session)[1], session.study.progress.status["budget"]
        harness.answer(session, "b" if study.pair.first == "a" else "a")
    assert (said, budget) == ("One more closing pair, to be sure.", 9)
    window.refresh()
    assert session.shown[0].a.gains == session.shown[0].b.gains
    assert "Phase margin" in window.page.toPlainText()


def test_nothing_says_which_side_of_the_closing_pair_is_the_winner(window, press, harness):
    session = window.session
    while not session.shown.pair.closing_manoeuvre:
        harness.answer(session, harness.study.pair.first)
    press("v", "g")
    assert session.shown.pair.closing_manoeuvre
    assert "RMS error" in (page := window.page.toPlainText()) and "u1" not in page
    press("g")
    outlook = {"gained": 1.0, "remaining": 0.0, "enough": True, "cares": ["low effort"]}
    session.on_progress(session.study.progress.copy(update=outlook))
    window.refresh()
    said = " ".join(each.text() for each in window.findChildren(QLabel) if each.isVisible())
    assert "7 of 8" in said and "low effort" not in said and "finish now" not in said
    assert "winner" not in Live(robot="hardware", phase="performing", role="winner").words

    press(harness.study.pair.first)
    assert "u1" in window.page.toPlainText()
    assert window.pair_view.plots[2].limit_button.isEnabled()


def test_the_search_for_a_baseline_is_a_wait_and_no_lost_connection(harness):
    session = harness.join("ada")
    seeking = {"state": "preparing", "pair": "", "seeking": True}
    session.on_progress(session.study.progress.copy(update=seeking))
    harness.now += 20
    assert "meets the requirements" in status_text.waiting_for(session, "/hpl")
    assert not status_text.warning(session)
    harness.now += 200
    assert "No message" in status_text.warning(session)
    live = Live(robot="rehearsal", phase="performing", role="attempt 2")
    assert live.words == "Running attempt 2 to meet the requirements"
