"""The real window, under real key and mouse events."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt5.QtCore import QEvent, QPoint, Qt
from PyQt5.QtGui import QColor, QKeyEvent, QMouseEvent
from PyQt5.QtWidgets import QApplication, QLabel

from hpl_ros import Performance
from hpl_ros.panel.hardware_bar import LiveBar
from hpl_ros.panel.widgets.theme import SIDES
from hpl_ros.study.messages import Display, Live

pendulum = pytest.mark.parametrize("robot", ["pendulum"])


def pixels(widget):
    image = widget.grab().toImage()
    data = image.bits().asstring(image.sizeInBytes())
    return np.frombuffer(data, np.uint8).reshape(image.height(), -1, 4)[..., 2::-1].astype(int)


def count_of(colour, widget):
    """Count a colour's pixels below the name badge."""
    return (np.abs(pixels(widget)[48:] - QColor(colour).getRgb()[:3]).max(axis=2) < 25).sum()


def tell(window, **changes):
    window.session.on_progress(window.session.study.progress.copy(update=changes))
    window.refresh()


def test_each_key_gives_its_answer(press, harness):
    press("a", Qt.Key_Right, "t", "n", "s", Qt.Key_Left, "B")
    assert [answer for *_, answer in harness.judgments] == [
        *("a", "b", "tie", "both_bad", "skip", "a", "b")
    ]


def test_a_repeating_key_and_a_chord_answer_nothing(window, press, harness):
    press(Qt.Key_Left, modifier=Qt.ShiftModifier)
    press("a", modifier=Qt.ControlModifier)
    press("a", modifier=Qt.AltModifier)
    harness.now += 1
    QApplication.sendEvent(window, QKeyEvent(QEvent.KeyPress, Qt.Key_A, Qt.NoModifier, "a", True))
    assert window.session.can_answer
    assert not harness.outbox and not harness.judgments


def test_no_key_or_pad_button_does_two_things_and_the_robots_keys_are_free(window):
    keys = [key for action in window.controls.actions for key in action.keys.split()]
    bound = keys + [f"pad {action.pad}" for action in window.controls.actions if action.pad]
    assert len(bound) == len(set(bound))
    assert not {"Esc", "R", "X"} & set(keys)


def test_a_held_pad_button_answers_once_and_the_shoulder_changes_its_meaning(window, harness):
    def hold(*down):
        for _ in range(3):
            harness.watch(window.session)
            window.controls.on_joy([int(i in down) for i in range(21)], [0.0] * 6)
            harness.deliver()

    # The indices of game_controller_node: 1 is B, 3 is Y and 9 is the left shoulder.
    hold(1)
    hold(9, 3)
    assert harness.judgments == [(1, "<b>ada", "b")]
    assert window.session.reviewing == "best"


def test_typing_a_note_answers_nothing_and_markup_stays_text(window, press, harness):
    press("w", *"<b>a", Qt.Key_Up, Qt.Key_Return)
    assert [note.text for _, note in harness.study.history.notes] == ["<b>a"]
    assert not harness.judgments
    assert window.status.text() == "Noted: <b>a"
    own = [label for label in window.findChildren(QLabel) if label.text()]
    assert {label.textFormat() for label in own} == {Qt.PlainText}


def test_gains_are_hidden_until_asked_for_and_again_for_the_next_pair(window, press, harness):
    assert not window.page.isVisible()
    press("g")
    gain = harness.study.pair.a.parameters["gains"][0][0]
    assert window.page.isVisible()
    assert {f"{gain:.3g}", "<b>mass"} <= set(window.page.toPlainText().split())
    peak = np.abs(harness.study.store.performances(harness.study.pair)[1].effort).max()
    assert {"Peak", f"{peak:.3g}"} <= set(window.page.toPlainText().split())
    press("a")
    assert not window.page.isVisible()


def test_the_finished_view_has_the_gains_the_verdict_and_the_folder(window, press, harness):
    press(*"abababa")
    press(harness.study.pair.first)
    result, text = harness.study.result, window.page.toPlainText()
    assert window.title.text() == "Finished"
    assert window.subtitle.text() == result.verdict
    assert not window.answers["a"].isVisible()
    for part in (f"{result.parameters['gains'][0][0]:.3g}", "/<b>study"):
        assert part in text
    press("e")
    assert window.answers["a"].isVisible()


def test_clicking_an_old_answer_shows_its_pair(qtbot, window, press, harness):
    press("a", "b")
    history = window.sidebar.history
    where = history.visualItemRect(history.item(1)).center()
    qtbot.mouseClick(history.viewport(), Qt.LeftButton, pos=where)
    harness.deliver()
    window.refresh()
    assert window.pair_view.display[0].number == 1


@pytest.mark.parametrize(("key", "action"), [("y", "swapped"), ("i", "not_swapped")])
def test_only_the_operator_in_question_is_asked_about_a_swap(qtbot, window, harness, key, action):
    tell(window, questions=["bob"])
    qtbot.keyClick(window, key)
    assert not window.question.isVisible() and not harness.outbox
    tell(window, questions=["<b>ada"])
    assert window.question.isVisible()
    qtbot.keyClick(window, key)
    assert [record.action for record in harness.outbox] == [action]


def test_the_outlook_is_put_into_words_but_not_after_one_answer(window, press):
    def said():
        tell(window, gained=np.log(2), remaining=0.04, enough=True, cares=["calm", "speed"])
        return " ".join(x.text() for x in window.sidebar.findChildren(QLabel) if x.isVisible())

    press("a")
    assert "too early" in said() and "%" not in said()
    press(*"aaaaa")
    for part in ("50% better", "calm, speed", "4% of", "You can finish"):
        assert part in said()


def test_closing_with_an_undelivered_answer_warns_once(qtbot, window, harness):
    harness.watch(window.session)
    qtbot.keyClick(window, "a")
    harness.now += 10
    assert not window.close()
    assert window.close()


@pytest.mark.parametrize("robot", ["spring", "pendulum"])
def test_each_side_has_its_own_colour_and_the_overlay_has_both(window, press):
    window.pair_view.playback.scrub(1.8)
    left, right = window.pair_view.views[:2]
    seen = [[count_of(colour, view) > 20 for colour in SIDES[:2]] for view in (left, right)]
    assert seen[0][0] and seen[1] == [False, True]
    press("o")
    assert not right.isVisible()
    assert min(count_of(colour, left) for colour in SIDES[:2]) > 20


@pendulum
def test_dragging_one_view_turns_the_other(qtbot, window):
    left, right = window.pair_view.views[:2]
    before = pixels(right)
    qtbot.mousePress(left, Qt.LeftButton, pos=QPoint(100, 100))
    drag = QMouseEvent(
        QEvent.MouseMove, QPoint(180, 100), Qt.NoButton, Qt.LeftButton, Qt.NoModifier
    )
    QApplication.sendEvent(left, drag)
    qtbot.mouseRelease(left, Qt.LeftButton, pos=QPoint(180, 100))
    assert (pixels(right) != before).any()
    qtbot.keyClick(window, "0")
    assert (pixels(right) == before).all()


@pendulum
def test_magnifying_is_labelled_and_leaves_the_plots_true(window, press):
    run, pair_view = window.pair_view.display.runs[0], window.pair_view
    press("m", "m")
    pair_view.playback.scrub(3.55)
    assert pair_view.views[0].captions() == ["Error magnified 10 times", "Push: 0.78 N"]
    drawn = pair_view.state.runs[0].pose - run.reference[:, :4]
    assert drawn == pytest.approx(10 * run.error[:, :4])
    pair_view.plots[1].menu.setCurrentText("pole_x error (rad)")
    assert pair_view.plots[1].chart.curves[0][1] == pytest.approx(run.error[:, 2])


@pytest.mark.parametrize("robot", ["spring", "pendulum"])
@pytest.mark.parametrize("samples", [1, 26])
def test_an_aborted_performance_says_so_even_if_it_blew_up(window, samples):
    pair, (a, b) = window.pair_view.display
    table = a.table()[:samples]
    table[-1, 1:3] = np.nan, np.inf
    fallen = Performance.from_table(table, a.state.shape[1], "it fell")
    window.pair_view.present(Display(pair, (fallen, b)))
    window.pair_view.playback.scrub(1.9)
    window.grab()
    assert window.pair_view.views[0].captions() == [
        f"A was aborted at {table[-1, 0]:.1f} s: it fell"
    ]
    assert window.pair_view.views[1].captions() == []


def test_a_pair_of_another_robot_is_neither_drawn_nor_answered(window, harness):
    pair, (a, b) = window.session.shown
    window.session = session = harness.join("bob")
    session._pairs.pending = None
    session.on_pair(Display(pair, (replace(a, effort=np.zeros((len(a.time), 3))), b)))
    window.refresh()
    window.grab()
    harness.now += 2
    assert window.pair_view.display is None
    assert not session.can_answer


@pendulum
def test_a_live_state_is_drawn_on_its_side_alone(window):
    pair_view, run = window.pair_view, window.pair_view.display.runs[0]
    before = [pixels(view) for view in pair_view.views[:2]]
    pair_view.show_live(1, Performance.from_table(run.table()[:200], 8, None))
    changed = [
        (pixels(view) != old).any() for view, old in zip(pair_view.views, before, strict=False)
    ]
    assert changed == [False, True]


def test_playback_loops(qtbot, window):
    times, playback = [], window.pair_view.playback
    playback.seek(playback.duration)
    playback.moved.connect(times.append)
    playback.play(True)
    qtbot.waitUntil(lambda: 0 in times, timeout=30_000)
    assert max(times) <= playback.duration


@pendulum
def test_it_fits_a_small_laptop_with_everything_open(window, press):
    LiveBar(window, print, print).on_live(Live(robot="rehearsal", phase="holding"))
    press("a", "w")
    tell(window, questions=["<b>ada"], gained=1.0, remaining=0.1, enough=True)
    window.grab()
    assert window.width() <= 1366 and window.height() <= 700


@pytest.mark.parametrize("modifier", [Qt.NoModifier, Qt.ShiftModifier, Qt.AltModifier])
@pytest.mark.parametrize("busy", ["nothing", "menu", "note"])
def test_esc_stops_a_live_robot_whatever_has_the_keyboard(qtbot, window, busy, modifier):
    calls = []
    bar = LiveBar(window, calls.append, lambda command: None)
    bar.on_live(Live(robot="rehearsal", phase="holding"))
    target = window
    if busy == "menu":
        window.pair_view.plots[0].menu.showPopup()
        target = window.pair_view.plots[0].menu.view()
        assert QApplication.activePopupWidget()
    elif busy == "note":
        qtbot.keyClick(window, "w")
        target = window.note
    qtbot.keyClick(target, Qt.Key_Escape, modifier)
    assert (calls, QApplication.activePopupWidget()) == (["stop"], None)


@pytest.mark.parametrize("held", [(), (9,), (9, 10, 0)])
def test_the_pads_stop_works_whatever_else_is_held(window, held):
    calls = []
    bar = LiveBar(window, calls.append, lambda command: None)
    bar.on_live(Live(robot="rehearsal", phase="holding"))
    # 5 is Guide, and 9 the left shoulder.
    for down in (held, (*held, 5)):
        window.controls.on_joy([int(i in down) for i in range(21)], [0.0] * 6)
    assert calls == ["stop"]


def test_a_count_beyond_the_budget_is_shown_alone(window):
    def said(judgments):
        tell(window, status=window.session.study.progress.status | {"judgments": judgments})
        return {label.text() for label in window.sidebar.findChildren(QLabel)}

    assert "8 of 8 judgments" in said(8)
    assert "14 judgments" in said(14)


def test_the_views_say_that_a_disarmed_robot_waits_for_the_operator(window):
    bar = LiveBar(window, print, print)
    for phase, said in (("disarmed", "press Arm"), ("holding", "Waiting for the robot")):
        bar.on_live(Live(robot="rehearsal", phase=phase))
        tell(window, state="preparing", pair="")
        assert said in window.pair_view.state.waiting_for
