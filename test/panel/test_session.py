"""What an operator is shown and may do, against a real study."""

from hpl_ros.judging import status_text
from hpl_ros.study.service import StudyService


def number(session):
    return session.shown and session.shown[0].number


def test_a_pair_that_never_reached_the_screen_cannot_be_answered(harness):
    ada = harness.join("ada")
    harness.now += 3
    ada.answer("a")
    assert not harness.outbox
    harness.answer(ada, "a")
    assert harness.judgments == [(1, "ada", "a")]


def test_a_double_click_answers_one_pair(harness):
    ada = harness.join("ada")
    harness.answer(ada, "a")
    ada.on_painted()
    harness.now += 0.45
    ada.answer("a")
    harness.deliver()
    assert (harness.judgments, number(ada)) == ([(1, "ada", "a")], 2)


def test_a_held_key_that_arrives_as_fresh_presses_answers_one_pair(harness):
    ada = harness.join("ada")
    harness.answer(ada, "b")
    # X waits 660 ms by default, then repeats 25 times a second.
    for pause in [0.66] + [0.04] * 75:
        ada.on_painted()
        harness.now += pause
        ada.answer("b")
        harness.deliver()
    assert harness.judgments == [(1, "ada", "b")]


def test_an_answer_is_not_sent_twice_while_the_study_is_slow(harness):
    ada = harness.join("ada")
    for answer in "ab":
        harness.watch(ada)
        ada.answer(answer)
    assert [record.answer for record in harness.outbox] == ["a"]
    assert status_text.waiting_for(ada, "/hpl") == "Saving"


def test_undo_brings_the_same_pair_back_even_before_the_answer_is_confirmed(harness):
    ada = harness.join("ada")
    first = ada.shown[0].id
    harness.watch(ada)
    ada.answer("a")
    ada.undo()
    harness.deliver()
    assert (harness.judgments, ada.shown[0].id, ada.reviewing) == ([], first, "")


def test_an_earlier_answer_can_be_reviewed_and_changed(harness):
    ada = harness.join("ada")
    harness.answer(ada, "a", "tie")
    ada.browse(-1)
    ada.browse(-1)
    harness.deliver()
    assert status_text.headline(ada)[0] == "Question 1 again"
    harness.answer(ada, "b")
    assert (harness.judgments, number(ada)) == ([(1, "ada", "b"), (2, "ada", "tie")], 3)
    assert ada.notice == "Question 1: B is better."


def test_a_review_that_went_missing_is_asked_for_again(harness):
    ada = harness.join("ada")
    harness.answer(ada, "a")
    ada.browse(-1)
    harness.service.take(harness.outbox.pop())
    harness.deliver()
    assert ada.shown is None
    harness.now += 3
    harness.deliver()
    assert number(ada) == 1


def test_the_slower_of_two_operators_still_answers_their_pair(harness):
    ada, bob = harness.join("ada"), harness.join("bob")
    harness.answer(ada, "a", "a")
    assert (number(bob), bob.overtaken, bob.study.answers) == (1, True, [])
    harness.answer(bob, "b")
    assert harness.judgments == [(1, "ada", "a"), (1, "bob", "b"), (2, "ada", "a")]
    assert number(bob) == number(ada) == 3


def test_both_operators_can_answer_the_closing_pair(harness):
    ada, bob = harness.join("ada"), harness.join("bob")
    harness.answer(ada, *"aaaaaaa")
    bob.catch_up()
    harness.answer(ada, "a")
    assert (ada.study.state, number(bob)) == ("finished", 8)
    harness.answer(bob, "b")
    assert harness.judgments[-2:] == [(8, "ada", "a"), (8, "bob", "b")]
    assert status_text.headline(bob)[0] == "Finished"


def test_undoing_a_late_answer_shows_that_pair_again(harness):
    ada, bob = harness.join("ada"), harness.join("bob")
    harness.answer(ada, "a")
    harness.answer(bob, "b")
    bob.undo()
    harness.deliver()
    harness.answer(bob, "tie")
    assert harness.judgments == [(1, "ada", "a"), (1, "bob", "tie")]


def test_a_pair_that_an_undo_withdraws_leaves_the_other_panels(harness):
    ada = harness.join("ada")
    harness.answer(ada, "a")
    bob = harness.join("bob")
    ada.undo()
    harness.deliver()
    assert number(bob) == 1


def test_a_paused_study_takes_no_answer(harness):
    ada = harness.join("ada")
    ada.toggle_pause()
    harness.deliver()
    harness.answer(ada, "a")
    ada.toggle_pause()
    harness.deliver()
    harness.answer(ada, "b")
    assert harness.judgments == [(1, "ada", "b")]


def test_finishing_takes_two_presses_and_more_can_then_be_judged(harness):
    ada = harness.join("ada")
    harness.answer(ada, "a", "b", "a", "b")
    ada.finish()
    assert not harness.outbox
    ada.finish()
    harness.deliver()
    assert harness.study.pair.kind == "closing"
    harness.answer(ada, "a")
    assert (ada.study.state, ada.shown[0].a.gains) == (
        "finished",
        harness.study.result.parameters["gains"],
    )
    ada.extend()
    harness.deliver()
    assert (ada.study.state, ada.study.progress.status["budget"], number(ada)) == ("judging", 15, 6)


def test_ten_more_can_be_judged_after_finishing_with_ten_left(harness):
    harness.study.extend(10)
    ada = harness.join("ada")
    ada.finish()
    ada.finish()
    harness.deliver()
    assert ada.study.state == "finished"
    ada.extend()
    harness.deliver()
    assert number(ada) == 1


def test_an_answer_given_in_a_silence_reaches_the_restarted_study(harness):
    ada = harness.join("ada")
    harness.watch(ada)
    assert not status_text.warning(ada)
    harness.now += 9
    ada.answer("b")
    assert status_text.warning(ada).startswith("No message from the study for 10 s")
    harness.service = StudyService(harness.study)
    harness.deliver()
    assert (harness.judgments, status_text.warning(ada)) == ([(1, "ada", "b")], "")
    assert "restarted" in ada.notice


def test_an_answer_carries_the_time_on_screen_and_a_revision_none(harness):
    ada = harness.join("ada")
    harness.now += 5
    ada.on_painted()
    harness.now += 2.5
    # A pause hides the pair.
    for seconds in (600, 0):
        ada.toggle_pause()
        harness.deliver()
        harness.now += seconds
    harness.answer(ada, "a")
    assert [judgment.meant.seconds for judgment in harness.study.history.judgments] == [3.5]
    ada.browse(-1)
    harness.deliver()
    harness.watch(ada)
    ada.answer("b")
    assert [(record.revise, record.seconds) for record in harness.outbox] == [(True, None)]
