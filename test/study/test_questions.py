"""Questions of several sides, hints, limits, recordings and unjudged runs, in whole studies."""

import time
from itertools import islice

import numpy as np
import pytest

from hpl_ros import Archive, Performance
from hpl_ros.errors import InvalidInput, StudyError
from hpl_ros.feedback import Feedback, Hint
from hpl_ros.judges.noise_model import JudgeNoise
from hpl_ros.judges.oracle import Oracle
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.study.headless import pairs, tune
from hpl_ros.study.messages import Command, JudgmentRecord
from hpl_ros.study.recorded_checks import recorded_check
from hpl_ros.study.resume import open_study
from hpl_ros.study.service import StudyService
from hpl_ros.study.settings import Settings

TASK = """
parameters:
  - {name: %s, start: 2, range: [0.5, 40], scale: log}
  - {name: d, start: 6, range: [0.5, 12], scale: log}
trial: {python: plant.py:%s}
signals:
  outputs: [{name: x, reference: target}]
  efforts: [{name: force}]
"""


def spring(values, seed):
    """A unit mass under PD control, stepping from 0 to 1; solved exactly."""
    (p, d), time = values.values(), np.linspace(0, 6, 61)
    fast, slow = np.roots([1, d, p]).astype(complex) + np.array([0, 1e-6])
    modes = np.exp(np.outer(time, [fast, slow])) * [slow, -fast] / (fast - slow)
    error, velocity = modes.sum(axis=1).real, (modes @ [fast, slow]).real
    force = -p * error - d * velocity
    return Performance(time, np.c_[1 + error], np.ones((61, 1)), np.c_[force])


def brisk(run):
    return np.mean(run.error**2) + 0.001 * np.mean(run.effort**2)


@pytest.fixture
def begin(tmp_path):
    """Open a study of the spring. `study.problem.runs` lists what it has performed."""

    def begin_(folder="study", name="p", use=None, function="run", **settings):
        (tmp_path / "plant.py").write_text("def run(values, seed): ...")
        (tmp_path / "spring.yaml").write_text(TASK % (name, function))
        runs = []
        problem = ParameterProblem(
            ParameterTask.load(tmp_path / "spring.yaml"),
            lambda *given: runs.append(given) or spring(*given),
            **use or {},
        )
        problem.runs = runs
        given = {"judge": "oracle", "study": str(tmp_path / folder), "judgments": 10} | settings
        return open_study(Settings.parse(given, "settings"), problem)

    return begin_


def finish(study, **noise):
    """Return the result's cost, as a share of the start's."""
    list(tune(study, study.problem.runner, Oracle(brisk, JudgeNoise(**noise), 1)))
    result, start = study.result.parameters["parameters"], {"p": 2, "d": 6}
    return brisk(spring(result, 0)) / brisk(spring(start, 0))


def test_four_sides_and_hints_are_stored_and_checks_stay_pairs(begin):
    with begin(choices=4, judgments=8) as study:
        assert finish(study, hints=1) < 0.5
        given = [each.feedback for each in study.history.judgments]
    with Archive.read(study.settings.study) as archive:
        assert [each.feedback for each in archive.history.judgments] == given
        sizes = {(each.pair.kind, len(each.pair.candidates)) for each in archive.history.judgments}
    assert sizes == {("check", 2), ("ordinary", 4), ("closing", 2)}
    assert any(each.hints for each in given)


def test_an_inverted_judge_of_four_sides_is_found_and_its_worst_picks_still_teach(begin):
    with begin(choices=4, judgments=16) as study:
        assert finish(study, accuracy=0) < 0.6
        assert study.store.reliability.operators["oracle"].stance == "inverted"


def test_a_check_waits_for_the_answer_to_a_hint_but_only_once(begin):
    with begin() as study:
        kinds = []
        for pair in islice(pairs(study, study.problem.runner), 3):
            kinds.append(pair.kind)
            study.store.judge(pair, Feedback("a", hints=(Hint("faster"),)), "ada", False)
    assert kinds == ["ordinary", "ordinary", "check"]


def test_only_taste_asks_about_more_than_two():
    with pytest.raises(InvalidInput, match="only about pairs"):
        Settings.parse({"choices": 3, "learner": "sweep"}, "settings")


def test_a_side_or_a_signal_that_does_not_exist_is_refused(begin):
    with begin() as study:
        pair, service = next(pairs(study, study.problem.runner)), StudyService(study)
        unknown = {"quantity": "effort", "signal": "x", "most": 1}
        for record in (
            JudgmentRecord(pair=pair.id, answer="c"),
            JudgmentRecord(pair=pair.id, answer="a", hints=[{"kind": "faster", "signal": "y"}]),
            Command(action="limit", limit=unknown),
        ):
            with pytest.raises(InvalidInput):
                service.take(record)
        assert (study.history.timeline.count, study.history.timeline.limits) == (0, {})


def test_a_limit_reopens_the_result_and_is_met_and_reported(begin):
    with begin(judgments=12) as study:
        finish(study)
        most = 0.5 * study.result.parameters["parameters"]["p"]
        limit = {"quantity": "effort", "signal": "force", "most": most}
        StudyService(study).take(Command(action="limit", limit=limit))
        assert finish(study) < 1
        assert (study.result.closing, study.history.timeline.count) == ("won", 13)
        # The peak force is at the step, where it equals p.
        assert study.result.parameters["parameters"]["p"] <= most
        (reported,) = study.result.requirements
        assert (reported["name"], reported["limit"], reported["met"]) == ("peak_effort", most, True)


def test_a_start_beyond_a_limit_is_not_kept_while_a_chosen_side_is_within_it(begin, monkeypatch):
    with begin(learner="gaussian", judgments=4) as study:
        monkeypatch.setattr(study, "recommendation", lambda: study.problem.start)
        limit = {"quantity": "effort", "signal": "force", "most": 1.99}
        StudyService(study).take(Command(action="limit", limit=limit))
        list(
            tune(study, study.problem.runner, Oracle(lambda run: run.effort[0, 0], JudgeNoise(), 1))
        )
        assert study.result.parameters["parameters"]["p"] <= 1.99


@pytest.mark.parametrize("closing", ["won", "lost"])
def test_a_limit_that_the_result_keeps_leaves_its_closing_check_standing(begin, closing):
    with begin(judgments=8) as study:
        oracle = Oracle(brisk, JudgeNoise(), 1)
        for pair in pairs(study, study.problem.runner):
            feedback = oracle.feedback(pair.number, *study.store.performances(pair))
            loses = pair.kind == "closing" and closing == "lost"
            study.store.judge(pair, feedback.mirrored() if loses else feedback, "oracle", True)
        before = study.result
        limit = {"quantity": "effort", "signal": "force", "most": 100}
        StudyService(study).take(Command(action="limit", limit=limit))
        assert next(pairs(study, study.problem.runner), None) is None
        assert (study.result.closing, study.result.x) == (closing, before.x)
        assert [each["limit"] for each in study.result.requirements] == [100]


def test_a_winner_that_loses_is_kept_if_only_it_keeps_a_limit(begin, monkeypatch):
    with begin(learner="gaussian", judgments=6) as study:
        monkeypatch.setattr(study, "recommendation", lambda: study.problem.start - 0.2)
        limit = {"quantity": "effort", "signal": "force", "most": 1.99}
        StudyService(study).take(Command(action="limit", limit=limit))
        forceful = Oracle(lambda run: 1 / run.effort[0, 0], JudgeNoise(), 1)
        list(tune(study, study.problem.runner, forceful))
        assert (study.result.closing, study.result.loser) == ("lost", None)
        assert study.result.parameters["parameters"]["p"] <= 1.99
        assert "The winner is kept" in study.result.verdict


@pytest.mark.parametrize("reuse", [0, 3])
def test_a_recording_stands_in_for_a_slow_run_but_not_for_long(begin, reuse):
    with begin(use={"costly": True}, reuse=reuse, judgments=15) as study:
        assert finish(study) < 0.5
        first, ages = {study.history.start.key: 1}, [0]
        shown = [each.pair for each in study.history.judgments if each.pair.kind == "ordinary"]
        for pair in shown:
            ages += [
                pair.number - first.setdefault(side.key, pair.number) for side in pair.candidates
            ]
        assert max(ages) <= reuse
        runs = len(study.problem.runs) - 4  # the start, the winner and the closing pair
        assert runs < 1.35 * len(shown) if reuse else runs == 2 * len(shown)


@pytest.fixture
def wait(monkeypatch):
    """Stop the clock, and return what moves it on by some seconds."""
    now = [1e9]
    monkeypatch.setattr(time, "time", lambda: now[-1])
    return lambda seconds: now.append(now[-1] + seconds)


@pytest.mark.parametrize(("run", "pause", "reused"), [(9, 600, 1), (9, 7200, 0), (3600, 600, 1)])
def test_a_recording_ages_in_a_break_but_not_by_slow_runs(begin, wait, run, pause, reused):
    def answer(study, count):
        def perform(trial):
            wait(run)
            return study.problem.runner(trial)

        for pair in islice(pairs(study, perform), count):
            study.store.judge(pair, Feedback(pair.first), "ada", False)
        study.save()
        return pair

    with begin(use={"costly": True}, reuse=6) as study:
        before = answer(study, 5)
        assert before.recorded
    wait(pause)
    with begin(use={"costly": True}, reuse=6) as study:
        assert study.history.judgments[-1].pair.recorded == before.recorded
        assert len(answer(study, 1).recorded) == reused


def test_a_question_that_a_robot_left_half_performed_yesterday_begins_again(start, wait):
    with start(robot="rehearsal") as study:
        while (first := study.advance()).role != "B":
            study.store.performed(first, study.problem.runner(first))
        wait(600)
        assert study.advance().key == first.key
        wait(86_400)
        again = study.advance()
        assert again.role == "A"
        study.store.performed(again, study.problem.runner(again))
        assert study.advance().role == "B"


@pytest.mark.parametrize(
    ("function", "fingerprint", "kept"), [("run", 1, True), ("other", 1, False), ("run", 2, False)]
)
def test_aborts_carry_over_only_from_the_same_trial(begin, tmp_path, function, fingerprint, kept):
    def use(rms):
        return {"found": {"repeatable": True, "fingerprint": [rms]}}

    with begin("first", learner="gaussian", use=use(1)) as first:
        first.store.performed(trial := first.advance(), first.problem.runner(trial))
        first.store.performed(first.advance(), first.problem.task.aborted_run("it fell"))
        first.store.judge(next(pairs(first, first.problem.runner)), Feedback("a"), "ada", False)
        first.save()
    earlier = {"from": str(tmp_path / "first"), "learner": "gaussian"}
    with begin("second", function=function, use=use(fingerprint), **earlier) as second:
        aborts = [getattr(item, "aborted", None) for item in second.history.timeline.items]
    assert aborts == ["it fell"] * kept + [None]


def test_a_hint_is_said_to_be_answered_only_by_the_question_that_does(begin):
    said = []
    with begin() as study:
        kinds = iter(["faster", "calmer", "smoother", "smoother", "less_effort", "faster"])
        for pair in islice(pairs(study, study.problem.runner), 6):
            record = StudyService(study).display(pair).pair
            said.append((pair.kind, record.hinted_by, [hint.kind for hint in record.hints]))
            study.store.judge(pair, Feedback(pair.first, hints=(Hint(next(kinds)),)), "ada", False)
    assert said == [
        ("ordinary", "", []),
        ("ordinary", "ada", ["faster"]),
        *[("check", "", [])] * 2,
        ("ordinary", "ada", ["calmer"]),
        ("ordinary", "ada", ["less_effort"]),
    ]


def test_unjudged_runs_are_known_before_the_answer_and_survive_an_undo(begin):
    with begin(use={"unjudged_runs": 3}) as study:
        asked = pairs(study, study.problem.runner)
        pair = next(asked)
        while pair.kind == "check":
            study.store.judge(pair, Feedback(pair.first), "ada", False)
            pair = next(asked)
        upcoming = study.upcoming()
        assert len(upcoming) == 3
        study.store.judge(pair, Feedback("a", hints=(Hint("faster"),)), "ada", False)
        assert study.advance().key == upcoming[0].key
        following, count = next(asked), len(study.problem.runs)
        study.store.undo("ada")
        study.store.judge(pair, Feedback("a", hints=(Hint("faster"),)), "ada", False)
        assert next(asked).id == following.id
        assert len(study.problem.runs) == count


def test_a_taste_carries_over_to_other_parameters_but_vectors_do_not(begin, tmp_path):
    with begin("first", judgments=12) as first:
        finish(first)
    earlier = {"name": "stiffness", "from": str(tmp_path / "first")}
    with begin("second", judgments=3, use={"unjudged_runs": 3}, **earlier) as second:
        next(pairs(second, second.problem.runner))
        assert not any(getattr(item, "vectors", ()) for item in second.history.timeline.items)
        best = second.problem.parameters(second.recommendation()).values
        assert brisk(spring(best, 0)) < 0.7 * brisk(spring({"p": 2, "d": 6}, 0))
    with pytest.raises(StudyError, match="learner:=taste"):
        begin("third", learner="gaussian", **earlier)


@pytest.mark.parametrize("variant", range(3))
def test_a_check_from_a_recording_is_worse_in_error_speed_and_effort(variant):
    good, bad = recorded_check(spring({"p": 9, "d": 5}, 0), 0, variant)
    for signal in ("error", "effort"):
        assert np.mean(getattr(bad, signal) ** 2) > 2 * np.mean(getattr(good, signal) ** 2)
    assert np.abs(bad.rates).mean() > 2 * np.abs(good.rates).mean()
