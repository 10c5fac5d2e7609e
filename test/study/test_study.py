import numpy as np
import pytest

from hpl_ros.feedback import Feedback
from hpl_ros.judges.costs import make_taste
from hpl_ros.robot.runner import simulate_trial
from hpl_ros.study.status import status
from hpl_ros.study.storage import journal

RECKLESS = """
from hpl_ros import Pair

class Reckless:
    def __init__(self, search):
        self.start, self.observed = search.start, 0
    def ask(self):
        return Pair(self.start + 0.01, self.start + (3 if self.observed < STUBBORN else -0.01))
    def tell(self, pair, answer, performances=None, accuracy=None):
        pass
    def observe(self, x, performance):
        self.observed += bool(performance.aborted)
    def best(self):
        return self.start + BEST
"""


def reckless(folder, stubborn, best):
    path = folder / "reckless.py"
    path.write_text(f"{RECKLESS}\nSTUBBORN, BEST = {stubborn}, {best}\n")
    return f"{path}:Reckless"


def opposite(answer):
    return {"a": "b", "b": "a"}.get(answer, answer)


@pytest.mark.parametrize("space", ["qr", "k"])
def test_a_study_spends_its_budget_and_improves_on_the_start(start, play, space):
    with start(space=space) as study:
        play(study)
        task, kinds = study.problem.task, [j.pair.kind for j in study.history.judgments]
        cost = make_taste("gentle", task.perform(task.start_gains), 0)
        assert cost(task.perform(study.result.parameters["gains"])) < 0.9
        assert (len(kinds), kinds.count("check"), kinds[-1]) == (30, 2, "closing")


def test_sides_are_shuffled(start, play):
    with start() as study:
        play(study)
        assert 7 < sum(j.pair.first == "a" for j in study.history.judgments) < 23


@pytest.mark.parametrize("learner", ["gaussian", "taste"])
def test_a_resumed_study_ends_as_an_unbroken_one(start, play, learner, monkeypatch):
    with start("whole", judgments=9, learner=learner, accuracy=0.9) as whole:
        play(whole)
    # With no cache, every performance has to be simulated again.
    monkeypatch.setattr(journal, "CACHE_BYTES", 0)
    for count in (1, 4, None):
        with start("broken", judgments=9, learner=learner, accuracy=0.9) as broken:
            play(broken, count)
    assert broken.result.parameters["gains"] == whole.result.parameters["gains"]


@pytest.mark.parametrize(("after", "undos"), [(2, 1), (6, 1), (6, 3), (11, 1), (None, 2)])
def test_undo_then_the_same_answers_changes_nothing(start, play, after, undos):
    with start("plain", judgments=12) as plain:
        play(plain)
    with start("undone", judgments=12) as study:
        play(study, after)
        last = study.history.judgments[-undos].pair
        for _ in range(undos):
            study.store.undo("oracle")
        assert study.pair is last
        play(study)
    assert study.result.parameters["gains"] == plain.result.parameters["gains"]
    assert study.history.timeline.count == 12


def test_changing_an_earlier_answer_changes_the_result_and_adds_its_closing_check(start, play):
    with start(judgments=12) as study:
        play(study)
        before, early = study.result.parameters["gains"], study.history.judgments[4]
        study.store.judge(early.pair, Feedback(opposite(early.answer)), "oracle", True)
        closing = play(study, 0)
        assert (closing.kind, status(study.store)["budget"]) == ("closing", 13)
        study.store.judge(closing, Feedback(closing.first), "oracle", True)
        assert play(study, 0) is None
        assert study.result.parameters["gains"] != before
        assert (study.history.timeline.count, study.result.closing) == (13, "won")


def test_looking_ahead_changes_nothing_and_leaves_nothing_to_wait_for(start, play):
    with start("plain", judgments=12) as plain:
        play(plain)
    with start("ahead", judgments=12) as study:
        play(study, 0)
        for _ in range(11):
            for trial in filter(None, study.look_ahead()):
                study.store.performed(trial, simulate_trial(study.problem.task, trial))
            given = plain.history.judgments[study.history.timeline.count].answer
            study.store.judge(study.pair, Feedback(given), "oracle", True)
            assert study.advance() is None
        play(study)
    assert study.result.parameters["gains"] == plain.result.parameters["gains"]


def test_finishing_early_still_checks_the_winner_and_more_can_follow(start, play):
    with start() as study:
        play(study, 8)
        study.store.finish()
        assert play(study, 0).kind == "closing"
        play(study)
        assert (study.history.timeline.count, study.result.reason) == (
            9,
            "An operator finished the study.",
        )
        study.extend(4)
        play(study)
        assert (study.history.timeline.count, study.result.reason) == (13, "The budget is spent.")


def test_finishing_during_the_closing_check_skips_it(start, play):
    with start(judgments=10) as study:
        assert play(study, 9).kind == "closing"
        study.store.finish()
        assert play(study) is None
        assert (study.history.timeline.count, study.result.closing) == (9, "not run")


@pytest.mark.parametrize("rematch", ["won", "lost", "tie"])
def test_a_lost_closing_pair_gets_a_rematch_and_a_real_loser_is_dropped(start, play, rematch):
    with start(judgments=10) as study:
        closing, winner = play(study, 9), study.recommendation()
        study.store.judge(closing, Feedback(closing.first).mirrored(), "oracle", True)
        again = play(study, 0)
        assert (again.kind, again.a.scenario) == ("closing", "closing")
        answer = {"won": again.first, "lost": opposite(again.first), "tie": "tie"}[rematch]
        study.store.judge(again, Feedback(answer), "oracle", True)
        assert play(study) is None
        state, result = status(study.store), study.result
        assert state["judgments"] == state["budget"] == 11
        if rematch == "won":
            assert (result.closing, result.x, result.loser) == ("won", winner.tolist(), None)
        else:
            assert (state["closing_check"], state["gains"]) == ("lost", state["start_gains"])
            assert "LOST" in result.verdict and result.loser["x"] == winner.tolist()


def test_correcting_a_lost_closing_pair_calls_off_its_rematch(start, play):
    with start(judgments=10) as study:
        closing = play(study, 9)
        study.store.judge(closing, Feedback(closing.first).mirrored(), "oracle", True)
        assert play(study, 0) is not closing
        study.store.judge(closing, Feedback(closing.first), "oracle", True)
        assert play(study, 0) is None
        assert (study.result.closing, study.history.timeline.count) == ("won", 10)


def test_an_unstable_candidate_is_never_performed_and_costs_no_judgment(start, play, tmp_path):
    with start(space="k", judgments=3, learner=reckless(tmp_path, 2, 0)) as study:
        play(study)
        assert (status(study.store)["aborts"], study.history.timeline.count) == (2, 3)
        assert all(len(study.store.recall(abort).time) == 1 for abort in study.history.aborts)
        assert not any(j.pair.a.aborted or j.pair.b.aborted for j in study.history.judgments)


def test_a_learner_that_only_offers_failures_ends_with_what_finished(start, play, tmp_path):
    with start(space="k", judgments=7, learner=reckless(tmp_path, 999, 3)) as study:
        play(study)
        assert np.abs(study.result.x).max() <= 0.01
        assert study.history.timeline.count >= 7


def test_a_warm_start_begins_where_the_earlier_study_ended(start, play, tmp_path):
    with start("first") as first:
        play(first)
    with start("second", judgments=1, seed=5, **{"from": str(tmp_path / "first")}) as second:
        play(second)
    task = second.problem.task
    cost = make_taste("gentle", task.perform(task.start_gains), 0)
    assert cost(task.perform(second.result.parameters["gains"])) < 0.85
    assert second.history.timeline.count == 1


@pytest.mark.parametrize("budget", [20, 21])
def test_a_second_operator_who_lags_does_not_use_up_the_closing_check(start, play, budget):
    with start(judgments=budget) as study:
        while pair := play(study, 0):
            play(study, 1)
            study.store.judge(pair, Feedback(study.history.last_by("oracle").answer), "slow", True)
        assert study.result.closing != "not run"
        assert study.history.timeline.count <= budget


def test_a_skipped_closing_pair_is_not_called_even(start, play):
    with start(judgments=7) as study:
        study.store.judge(play(study, 6), Feedback("skip"), "oracle", True)
        play(study)
        assert study.result.closing == "not run"


@pytest.mark.parametrize("budget", [3, 7])
def test_a_winner_that_fails_a_held_out_scenario_gives_way_to_one_that_passes(
    start, play, tmp_path, short_task, budget
):
    # This push is towards the near end of the track, where a lazy cart runs off.
    text = short_task.read_text().replace("cart_x: -0.4,", "cart_x: -0.1,")
    short_task.write_text(text.replace("[0.6, 0.4, 0]", "[-1.6, 0, 0]"))
    lazy = [-3.0, 0, 0, 0, -3.0, 0, 3.0, 0, 0, 0]
    with start(judgments=budget, learner=reckless(tmp_path, 0, lazy)) as study:
        play(study)
        task, wanted = study.problem.task, study.problem.space.controller(np.array(lazy)).gains
        assert task.perform(wanted, scenario="closing").aborted
        assert not task.perform(wanted).aborted
        assert not task.perform(study.result.parameters["gains"], scenario="closing").aborted
        assert any(study.result.x)
        assert "failed: in the scenario 'closing', cart_x passed" in study.result.verdict


def test_neither_a_second_answer_nor_an_undo_builds_the_learner_afresh(start, play, tmp_path):
    learner = reckless(tmp_path, 0, 0)
    counted = f"open({str(tmp_path / 'built')!r}, 'a').write('x'); self.start, self.observed ="
    source = tmp_path / "reckless.py"
    source.write_text(source.read_text().replace("self.start, self.observed =", counted))
    with start(learner=learner) as study:
        pair = play(study, 5)
        before = (tmp_path / "built").read_text()
        play(study, 1)
        study.store.judge(pair, Feedback("a"), "second", True)
        play(study, 2)
        study.store.undo("oracle")
        play(study, 1)
        assert (tmp_path / "built").read_text() == before


def test_a_start_that_aborts_is_not_said_to_be_kept(start, play, short_task, tmp_path):
    short_task.write_text(short_task.read_text().replace("force: [", "force: [400, 0, 0]} # ["))
    with start(judgments=2, learner=reckless(tmp_path, 0, 0)) as study:
        play(study)
        assert study.result.verdict.startswith("No usable controller was found.")
        assert "kept" not in study.result.verdict
