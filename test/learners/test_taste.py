import copy
from dataclasses import replace

import numpy as np
import pytest

from hpl_ros import Performance, make_learner
from hpl_ros.errors import InvalidInput
from hpl_ros.feedback import SIDES, Feedback, Hint
from hpl_ros.learners import Pair
from hpl_ros.learners.protocol import Question, Recollection
from hpl_ros.learners.taste.criteria import likely_labels
from hpl_ros.learners.taste.features import Features
from hpl_ros.learners.taste.hints import located
from hpl_ros.learners.taste.response_metrics import MetricSet
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.signals import Signals

START = np.array([2.0, 6.0])
BOUNDS = ([0.5, 0.5], [40.0, 12.0])


def perform(x, mass=1.0, samples=121):
    """A mass under PD control, stepping from 0 to 1; solved exactly."""
    p, d = x
    time = np.linspace(0, 6, samples)
    fast, slow = np.roots([mass, d, p]).astype(complex) + np.array([0, 1e-6])
    modes = np.exp(np.outer(time, [fast, slow])) * [slow, -fast] / (fast - slow)
    error, velocity = modes.sum(axis=1).real, (modes @ [fast, slow]).real
    state = np.column_stack([1 + error, velocity])
    reference = np.tile([1.0, 0.0], (samples, 1))
    return Performance(time, state, reference, (-p * error - d * velocity)[:, None])


def preview(xs):
    return [perform(x) for x in xs]


def new_learner(**given):
    defaults = {"start": START, "bounds": BOUNDS, "preview": preview, "rounds": 1}
    return make_learner("taste", **(defaults | given))


def brisk(run):
    return np.mean(run.error[:, 0] ** 2) + 0.005 * np.mean(run.effort**2)


def wants_overshoot(run):
    return 0.01 + (run.state[:, 0].max() - 1.3) ** 2


def regret(cost, x, **plant):
    grid = np.stack(np.meshgrid(*map(np.linspace, *BOUNDS, (30, 30))), axis=2).reshape(-1, 2)
    best = min(cost(perform(point, **plant)) for point in grid)
    return np.log(cost(perform(x, **plant)) / best) / np.log(cost(perform(START, **plant)) / best)


def train(learner, cost, count, measured=True, wrong=(), accuracy=None, **plant):
    """Return the arguments of each `tell`."""
    told = []
    for number in range(count):
        pair = learner.ask()
        runs = perform(pair.a, **plant), perform(pair.b, **plant)
        answer = "a" if (cost(runs[0]) < cost(runs[1])) != (number in wrong) else "b"
        told.append((pair, answer, runs if measured else None, accuracy))
        learner.tell(*told[-1])
    return told


def same(one, other):
    return np.array_equal(one.a, other.a) and np.array_equal(one.b, other.b)


@pytest.fixture(scope="module")
def fresh():
    learner = new_learner()
    learner.ask()
    return learner


@pytest.fixture
def learner(fresh):
    return copy.deepcopy(fresh)


@pytest.fixture(scope="module")
def trained(fresh):
    learner = copy.deepcopy(fresh)
    return learner, train(learner, brisk, 20, wrong={2, 9})


def test_it_finds_a_weighted_sum_of_error_and_effort_despite_wrong_answers(trained):
    assert regret(brisk, trained[0].best()) < 0.1


def test_it_finds_a_wanted_overshoot_and_says_so(learner):
    train(learner, wants_overshoot, 25, measured=False)
    assert perform(learner.best()).state[:, 0].max() == pytest.approx(1.3, abs=0.06)
    assert "some overshoot" in learner.outlook().cares


def test_measured_performances_at_another_rate_correct_a_wrong_preview(learner):
    train(learner, wants_overshoot, 25, mass=2.0, samples=301)
    assert perform(learner.best(), mass=2.0).state[:, 0].max() == pytest.approx(1.3, abs=0.06)


def test_without_a_preview_it_models_the_vector_and_shows_only_feasible_ones():
    target = np.array([0.5, -0.4, 0.3])
    learner = make_learner("taste", start=np.zeros(3), radius=1, feasible=lambda xs: xs[:, 0] < 0.6)
    for _ in range(30):
        pair = learner.ask()
        assert max(pair.a[0], pair.b[0]) < 0.6
        learner.tell(
            pair, "a" if np.sum((pair.a - target) ** 2 - (pair.b - target) ** 2) < 0 else "b"
        )
    assert np.linalg.norm(learner.best() - target) < 0.4 * np.linalg.norm(target)


@pytest.mark.parametrize("measured", [True, False])
def test_a_replay_gives_the_same_pair_even_if_previews_depend_on_their_batch(measured):
    def batch_dependent(xs):
        return [perform(x, mass=1 + 1e-4 * len(xs)) for x in xs]

    live, replayed = new_learner(preview=batch_dependent), new_learner(preview=batch_dependent)
    for told in train(live, brisk, 7, measured):
        replayed.tell(*told)
    assert same(live.ask(), replayed.ask())
    assert np.array_equal(live.best(), replayed.best())
    assert live.outlook() == replayed.outlook()


def test_telling_previews_nothing_once_the_learner_is_under_way(trained):
    calls = []
    learner = new_learner(preview=lambda xs: calls.append(len(xs)) or preview(xs))
    learner.observe(START, perform(START))
    calls.clear()
    for told in trained[1]:
        learner.tell(*told)
    assert not calls


def test_a_copy_is_independent(learner):
    before = learner.ask()
    train(copy.deepcopy(learner), brisk, 2)
    learner.ask().a[:] = 0
    assert same(learner.ask(), before)


def test_it_learns_from_the_pairs_of_another_study(trained):
    learner = new_learner(seed=5)
    for told in trained[1]:
        learner.tell(*told)
    assert regret(brisk, learner.best()) < 0.15


def test_the_answers_of_an_inverted_judge_are_reversed(learner, trained):
    for pair, answer, runs, _ in trained[1]:
        learner.tell(pair, "a" if answer == "b" else "b", runs, accuracy=0.05)
    assert regret(brisk, learner.best()) < 0.15


@pytest.mark.parametrize(("answer", "accuracy"), [("tie", None), ("skip", None), ("a", 0.5)])
def test_answers_that_favour_nothing_leave_the_start_and_bring_new_pairs(learner, answer, accuracy):
    asked = set()
    for _ in range(8):
        pair = learner.ask()
        asked.add(frozenset([tuple(pair.a), tuple(pair.b)]))
        learner.tell(pair, answer, accuracy=accuracy)
    assert len(asked) == 8
    assert np.array_equal(learner.best(), START)
    assert (learner.outlook().gained, learner.outlook().cares) == (0, ())


def test_both_bad_counts_against_both(learner):
    pair = learner.ask()
    before = [learner.chance(Pair(x, START)) for x in (pair.a, pair.b)]
    for _ in range(4):
        learner.tell(pair, "both_bad")
    assert sum(learner.chance(Pair(x, START)) for x in (pair.a, pair.b)) < sum(before) - 0.2


def test_contradictory_and_repeated_answers_still_give_a_pair(learner):
    pair = learner.ask()
    for answer in ["a", "b", "tie", "both_bad"] * 10:
        learner.tell(pair, answer, accuracy=1.0)
        learner.tell(Pair(pair.a, pair.a), answer)
    following = learner.ask()
    for x in (following.a, following.b, learner.best()):
        assert np.all((BOUNDS[0] <= x) & (x <= BOUNDS[1]))


def test_it_soon_stops_showing_what_aborts_though_the_preview_allows_it(learner):
    def error_only(run):
        return np.mean(run.error[:, 0] ** 2)

    aborts = []
    for _ in range(25):
        pair = learner.ask()
        runs = perform(pair.a), perform(pair.b)
        too_fast = [run.state[:, 1].max() > 1.2 for run in runs]
        for x, run, aborted in zip((pair.a, pair.b), runs, too_fast, strict=True):
            learner.observe(x, replace(run, aborted="too fast" if aborted else None))
        if not any(too_fast):
            learner.tell(pair, "a" if error_only(runs[0]) < error_only(runs[1]) else "b", runs)
        aborts.append(any(too_fast))
    assert any(aborts)
    assert sum(aborts[10:]) <= 1
    assert perform(learner.best()).state[:, 1].max() <= 1.2


def test_it_shows_nothing_that_the_preview_refuses_not_even_the_start():
    learner = new_learner(preview=lambda xs: [perform(x) if x[0] > 3 else None for x in xs])
    for pair, *_ in train(learner, brisk, 6):
        assert min(pair.a[0], pair.b[0]) > 3
    assert learner.best()[0] > 3


@pytest.mark.parametrize("columns", [[0], [0, 0, 1]])
def test_an_odd_number_of_states_works(columns):
    def cut(run):
        return Performance(run.time, run.state[:, columns], run.reference[:, columns], run.effort)

    learner = new_learner(preview=lambda xs: [cut(perform(x)) for x in xs])
    train(learner, brisk, 15, measured=False)
    assert regret(brisk, learner.best()) < 0.2


def test_metrics_follow_the_roles_of_the_signals_and_not_their_order():
    run = perform(START)
    signals = Signals(run.signals.state[::-1], run.signals.effort)
    swapped = replace(
        run, state=run.state[:, ::-1], reference=run.reference[:, ::-1], signals=signals
    )
    assert MetricSet(swapped).measure([swapped]) == pytest.approx(MetricSet(run).measure([run]))


def test_chance_and_outlook_agree_with_the_true_cost(trained, fresh):
    learner = trained[0]
    assert learner.chance(Pair(learner.best(), START)) > 0.9
    assert learner.chance(Pair(START, START)) == 0.5
    assert learner.chance(Pair([100.0, 6.0], START)) == 0
    gained = np.log(brisk(perform(START)) / brisk(perform(learner.best())))
    assert gained / 3 < learner.outlook().gained < 3 * gained
    assert learner.outlook().remaining < fresh.outlook().remaining
    assert "small errors" in learner.outlook().cares
    assert not fresh.outlook().enough


def test_bad_input_is_refused_and_changes_nothing(learner):
    pair, run = learner.ask(), perform(START)
    with pytest.raises(InvalidInput, match="same columns"):
        learner.tell(pair, "a", (run, replace(run, effort=np.tile(run.effort, 2))))
    assert same(learner.ask(), pair)
    with pytest.raises(InvalidInput, match="rounds"):
        new_learner(rounds=0)
    with pytest.raises(InvalidInput, match="safe start"):
        new_learner(preview=lambda xs: [None] * len(xs)).ask()


def test_stopping_is_suggested_once_a_plain_taste_is_learnt():
    learner = new_learner()
    train(learner, brisk, 15)
    assert not learner.outlook().enough
    train(learner, brisk, 30)
    assert learner.outlook().enough
    assert regret(brisk, learner.best()) < 0.1


def test_related_criteria_are_labelled_broadly_until_one_stands_out():
    assert likely_labels({"smooth effort": 0.4, "low peak effort": 0.3}, {}) == ("low effort",)
    assert likely_labels({"smooth effort": 0.6, "low peak effort": 0.3}, {}) == ("smooth effort",)
    assert likely_labels({"smooth effort": 0.4, "quick settling": 0.3}, {}) == ()


def answer_questions(learner, cost, count, choices=2, reuse=False, worst=False):
    for _ in range(count):
        question = learner.question(choices, reuse)
        runs = [perform(x) for x in question.xs]
        side = SIDES[(np.argmax if worst else np.argmin)([*map(cost, runs)])]
        learner.learn(question, Feedback(side), runs, accuracy=0.05 if worst else None)
        yield question


@pytest.mark.parametrize("worst", [False, True])
def test_a_few_questions_of_four_are_enough_even_from_an_inverted_judge(learner, worst):
    for question in answer_questions(learner, brisk, 12 if worst else 6, 4, worst=worst):
        assert len(np.unique(question.xs, axis=0)) == 4
    assert regret(brisk, learner.best()) < 0.15


@pytest.mark.parametrize(
    ("kind", "measure"),
    [
        ("faster", lambda run: np.abs(run.error[:, 0]).mean()),
        ("less_effort", lambda run: np.abs(run.effort).max()),
        ("calmer", lambda run: np.abs(run.state[:, 1]).max()),
    ],
)
def test_the_next_question_visibly_answers_a_hint(learner, kind, measure):
    question = Question(np.array([[8.0, 8.0], [6.0, 5.0]]))
    learner.learn(question, Feedback("both_bad", hints=(Hint(kind),)))
    before, after = ([measure(perform(x)) for x in q.xs] for q in (question, learner.question()))
    assert min(after) < 0.92 * min(before)


def test_hints_teach_the_taste_but_cannot_overrule_the_answers(fresh, trained):
    soft, stiff = [1.5, 3.0], [20.0, 9.0]
    chances = {}
    for kind in ("faster", "less_effort"):
        learner = copy.deepcopy(fresh)
        learner.learn(Question(np.array([START, START])), Feedback("tie", hints=(Hint(kind),)))
        chances[kind] = learner.chance(Pair(stiff, soft))
    assert chances["faster"] > 1.5 * chances["less_effort"]

    learner = copy.deepcopy(fresh)
    for pair, answer, runs, _ in trained[1]:
        wrong = Feedback(answer, hints=(Hint("smoother"),))
        learner.learn(Question(np.array([pair.a, pair.b])), wrong, runs)
    assert regret(brisk, learner.best()) < 0.15


def test_a_hint_about_a_moment_is_about_the_joint_that_is_off_then():
    time = np.linspace(0, 10, 101)
    error = np.exp(-((time[:, None] - [2, 7]) ** 2))
    run = Performance(time, np.hstack([error, 0 * error]), np.zeros((101, 4)), error)
    assert [located(Hint("faster", at=at), run).signal for at in (2, 7, 10)] == ["x1", "x2", ""]


def test_a_limit_holds_for_all_that_is_shown_or_recommended_until_it_is_lifted(trained):
    learner = copy.deepcopy(trained[0])
    peak = PeakLimit("effort", "u1", 0).peak
    most = 0.6 * peak(perform(learner.best()))
    learner.limit(PeakLimit("effort", "u1", most))
    assert 0.7 * most < peak(perform(learner.best())) <= most
    assert max(peak(perform(x)) for x in learner.question(4).xs) <= most
    learner.limit(PeakLimit("effort", "u1", None))
    assert np.array_equal(learner.best(), trained[0].best())


def test_the_time_of_an_answer_may_come_after_the_next_question_is_ready(fresh, trained):
    early, late = copy.deepcopy(fresh), copy.deepcopy(fresh)
    for (pair, answer, runs, _), seconds in zip(trained[1], [2, 3, 4, 30, 1, 9], strict=False):
        question = Question(np.array([pair.a, pair.b]))
        early.learn(question, Feedback(answer, seconds=seconds), runs)
        late.learn(question, Feedback(answer), runs)
        late.ask()
        late.took(seconds)
    assert same(early.ask(), late.ask())
    assert early.outlook() == late.outlook()


def test_with_reuse_each_question_has_one_side_that_was_performed_before(learner):
    learner.observe(START, perform(START))
    performed = {tuple(START)}
    for question in answer_questions(learner, brisk, 12, reuse=True):
        assert performed & set(map(tuple, question.xs))
        performed |= set(map(tuple, question.xs))
    assert regret(brisk, learner.best()) < 0.15


def test_a_taste_carries_over_to_another_plant_and_is_dropped_if_it_no_longer_fits(
    learner, trained
):
    def heavy(x):
        return perform(3 * x, mass=3.0)

    told = [([heavy(pair.a), heavy(pair.b)], answer) for pair, answer, *_ in trained[1]]
    features = Features([heavy(START), *(run for runs, _ in told for run in runs)])
    for runs, answer in told:
        learner.recollect(Recollection(Feedback(answer), 0.9, None, features.portable(runs)))
    # Brisk's best is near (11, 4).
    assert min(learner.chance(Pair([11, 4], x)) for x in (START, [40, 4], [11, 12])) > 0.7
    train(learner, wants_overshoot, 25)
    assert perform(learner.best()).state[:, 0].max() == pytest.approx(1.3, abs=0.08)


def test_what_an_earlier_study_showed_does_not_count_as_performed_safely(learner, trained):
    def top_speed(x):
        return np.abs(perform(x).state[:, 1]).max()

    for pair, answer, *_ in trained[1] * 2:
        question = Question(np.array([pair.a, pair.b]))
        learner.recollect(Recollection(Feedback(answer), 0.9, question, {}))
    assert top_speed(trained[0].best()) > 2 * top_speed(START)
    assert max(map(top_speed, learner.question(4).xs)) < 1.7 * top_speed(START)
    assert not learner.outlook().enough


def test_with_no_preview_it_learns_the_motion_from_the_runs_and_replays_exactly():
    live, replayed = new_learner(preview=None), new_learner(preview=None)
    for learner in (live, replayed):
        learner.observe(START, perform(START))
    for x in live.probes(6):
        for learner in (live, replayed):
            learner.observe(x, perform(x))
    for told in train(live, brisk, 12):
        replayed.tell(*told)
    assert regret(brisk, live.best()) < 0.1
    assert same(live.ask(), replayed.ask())


def test_previews_may_differ_in_length_and_have_no_effort():
    def until_there(x):
        run = perform(x)
        end = np.argmax(np.append(run.state[:, 0], 1) > 0.9) + 2
        return Performance(
            run.time[:end], run.state[:end], run.reference[:end], run.effort[:end, :0]
        )

    learner = new_learner(preview=lambda xs: [*map(until_there, xs)])
    for _ in range(8):
        pair = learner.ask()
        a, b = (until_there(x).time[-1] for x in (pair.a, pair.b))
        learner.tell(pair, "a" if a < b else "b")
    assert until_there(learner.best()).time[-1] < 0.2 * until_there(START).time[-1]
