"""Hints and limits, from the keys and the mouse to a real study's journal."""

import numpy as np
import pytest
from PyQt5.QtCore import QPoint, Qt

from hpl_ros.feedback import Feedback, Hint
from hpl_ros.judging import status_text
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.study.service import MOST_EDITS_A_SECOND, StudyService


def meant(harness):
    return [
        (j.meant.answer, j.meant.strength, j.meant.hints) for j in harness.study.history.judgments
    ]


def test_hints_travel_with_one_answer_and_are_listed(window, press, harness):
    press(*"45589b", "a")
    assert meant(harness) == [("b", "much", (Hint("faster"), Hint("smoother"))), ("a", None, ())]
    assert window.sidebar.history.item(1).text() == "1.  B is much better; hint: faster, smoother"
    assert not any(button.isChecked() for button in window.hints.kinds.values())


def test_a_hint_is_narrowed_to_a_joint_and_to_a_moment_on_the_timeline(
    qtbot, window, press, harness
):
    timeline = window.pair_view.timeline
    press(*"6jk")
    qtbot.mouseClick(timeline, Qt.LeftButton, pos=timeline.rect().center())
    press("t")
    ((hint,),) = [hints for *_, hints in meant(harness)]
    assert (hint.kind, hint.signal) == ("less_overshoot", "<b>mass")
    assert hint.at == pytest.approx(1, abs=0.03)


def test_only_a_choice_is_much_better_and_a_skip_says_nothing(press, harness):
    press(*"79n", *"79s")
    assert meant(harness) == [("both_bad", None, (Hint("less_effort"),)), ("skip", None, ())]


def test_an_undo_and_a_changed_answer_keep_the_hints(window, press, harness):
    press(*"4au")
    assert window.hints.kinds["faster"].isChecked()
    press("a", "5", Qt.Key_Up, "b", "a")
    assert meant(harness) == [("b", None, (Hint("faster"),)), ("a", None, (Hint("calmer"),))]


def test_the_next_question_says_which_hint_it_answers(window, press):
    def said():
        session = window.session
        session.on_progress(session.study.progress.copy(update={"gained": 0.0}))
        return status_text.headline(session)[1]

    press(*"47ja")
    assert said() == "In answer to your hint: faster, less effort on <b>mass."
    press("a")
    assert said() == ""


def test_the_study_hears_the_last_of_a_flurry_of_hints_well_within_its_rate(harness):
    ada = harness.join("ada")
    for _ in range(101):
        harness.now += 0.01
        ada.change_hints(lambda hints: hints.toggled("calmer"))
    harness.now += 0.3
    ada.update()
    assert len(harness.outbox) <= MOST_EDITS_A_SECOND / 4
    assert not ada.study.unacknowledged
    harness.deliver()
    assert harness.service.considered == Feedback("skip", None, (Hint("calmer"),))

    harness.service = StudyService(harness.study)
    harness.now += 1
    harness.deliver()
    assert harness.service.considered.hints == (Hint("calmer"),)


def test_a_consider_that_its_answer_overtook_is_not_taken_for_the_next_question(harness):
    ada = harness.join("ada")
    ada.change_hints(lambda hints: hints.toggled("calmer"))
    harness.watch(ada)
    ada.answer("a")
    harness.outbox.reverse()
    harness.deliver()
    assert harness.service.considered.hints == ()


def test_a_pad_gives_a_hint_with_its_triggers(window, harness):
    # Button 9 is the left shoulder, and axes 4 and 5 are the triggers. The left one trembles.
    for left, right in [(-1, 0), (-0.5, 0), (-1, 0), (0, 0), (-1, 0), (0, -1)]:
        window.controls.on_joy([int(i == 9) for i in range(21)], [0, 0, 0, 0, left, right])
    harness.answer(window.session, "a")
    assert meant(harness) == [("a", "much", (Hint("calmer"),))]


def test_a_limit_is_clicked_on_a_plot_drawn_there_and_lifted(qtbot, window, harness):
    def click(widget, **where):
        qtbot.mouseClick(widget, Qt.LeftButton, **where)
        harness.deliver()
        window.refresh()
        return [each for each in harness.study.history.timeline.limits.values() if each.most]

    plot = window.pair_view.plots[2]
    window.grab()
    where = QPoint(150, round(plot.axes.y(0.5)))
    assert click(plot, pos=where) == []
    click(plot.limit_button)
    (limit,) = click(plot, pos=where)
    assert limit == PeakLimit("effort", "u1", pytest.approx(0.5, abs=0.03))
    assert np.array(plot.chart.limits["never more"])[:, 2].tolist() == [limit.most, -limit.most]
    assert click(plot.limit_button) == []
    assert not plot.chart.limits["never more"]
