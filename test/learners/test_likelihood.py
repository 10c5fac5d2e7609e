import numpy as np
import pytest
from scipy.special import softmax

from hpl_ros.learners.taste import acquisition, likelihood
from hpl_ros.learners.taste.answer_times import AnswerTimes
from hpl_ros.learners.taste.likelihood import Choice, HintChoice, Likelihood
from hpl_ros.learners.taste.surrogate import Surrogate

COSTS = np.array([0.3, -0.1, 0.0, 0.25])
SCALE, RELIABILITY = 0.2, 0.8


def chance(answers, hint_share=0.0):
    """A row's one feature is its log cost."""
    model = Likelihood(answers)
    scale = np.full((len(model.distance), 1), SCALE)
    return float(np.exp(model.log(model.rows, scale, np.array([hint_share]))[0]))


def choice(costs, kind="best", pace=1.0, much=False):
    return likelihood.Testimony((Choice(np.c_[costs], kind, RELIABILITY, 0, much),), (), pace)


@pytest.mark.parametrize("sides", [2, 3, 4])
@pytest.mark.parametrize(("kind", "sign"), [("best", -1), ("worst", 1)])
def test_a_choice_follows_the_multinomial_logit_model_with_lapses(sides, kind, sign):
    costs = COSTS[:sides]
    expected = (1 - RELIABILITY) / sides + RELIABILITY * softmax(sign * 2 * costs / SCALE)
    found = [chance([choice(np.roll(costs, -side), kind)]) / sides for side in range(sides)]
    assert found == pytest.approx(expected, rel=1e-4)


def test_questions_of_different_sizes_multiply():
    two, four = choice(COSTS[:2]), choice(COSTS)
    assert chance([two, four]) == pytest.approx(chance([two]) * chance([four]), rel=1e-4)


def test_a_slow_answer_says_less_once_another_has_followed():
    even = choice([0.0, 0.0])
    slow, quick = (choice([0.0, 0.15], pace=pace) for pace in (1.6, 0.75))
    assert 1 < chance([slow, even]) < chance([quick, even])
    assert chance([slow]) == chance([quick])


def test_quick_answers_favour_the_taste_for_which_they_were_clear():
    rng = np.random.default_rng(0)
    gaps, hinted = rng.exponential(2, (30, 200)), np.arange(30) % 3 == 0
    # This judge has the first taste. Their times fall by another law than the model's.
    seconds = (2 + 5 * np.exp(-gaps[:, 0] / 2)) * rng.lognormal(0, 0.2, 30)
    found = AnswerTimes(seconds, hinted).log_bayes_factor(gaps)
    assert found[0] > 5 + found[1:].max()
    # It makes no difference how long a hint takes to give.
    slower = AnswerTimes(seconds * (1 + 0.4 * hinted), hinted).log_bayes_factor(gaps)
    assert slower == pytest.approx(found, abs=0.01)
    unrelated = AnswerTimes(rng.lognormal(1, 0.4, 30), hinted).log_bayes_factor(gaps)
    assert unrelated.std() < 1


def test_the_most_informative_pair_differs_as_the_contenders_do_but_by_more():
    tastes = np.random.default_rng(0).standard_normal((2, 400))
    points = np.array([[0.01, 0], [-0.01, 0], [0, 0.5], [0, -0.5], [0.3, 0], [-0.3, 0], [0.3, 0]])
    # The last is so poor by any taste that the answer would be plain beforehand.
    costs = points @ tastes + np.c_[[0, 0, 1, 1, 1, 1, 4]]
    rows = acquisition.informative(costs, points, costs[:2], lambda d: np.full((2, 400), 0.1), 1)
    assert set(rows) == {4, 5}


def test_a_tie_favours_close_costs_and_much_better_a_wide_gap():
    assert chance([choice([0, 0.01, 0.02], "tie")]) > 2 * chance([choice([0, 1, 1], "tie")])
    assert chance([choice([0, 0.1], much=True)]) < chance([choice([0, 0.1])])
    assert chance([choice([0, 0.8], much=True)]) > chance([choice([0, 0.8])])


def test_the_chances_of_the_hints_add_up_to_one_and_favour_the_largest_gain():
    after = np.array([-0.2, -0.05, 0.1])
    hints = [HintChoice(np.c_[[0, *np.roll(after, -i)]], 1 / 3) for i in range(3)]
    found = [chance([likelihood.Testimony((), (hint,))], 0.7) / 3 for hint in hints]
    assert sum(found) == pytest.approx(1)
    assert found[0] > 0.7 > found[1] > found[2] > 0.1 - 1e-6


def test_the_surrogate_finds_what_matters_and_knows_its_own_error():
    def truth(points):
        return np.column_stack([np.sin(2 * points[:, 0]), points[:, 0] * points[:, 1]])

    rng = np.random.default_rng(0)
    points, fresh = rng.uniform(-1, 1, (30, 3)), rng.uniform(-1.2, 1.2, (200, 3))
    surrogate = Surrogate(points, truth(points), np.ones(2), np.eye(2))
    assert surrogate.lengths[2] > 2 * surrogate.lengths[0]
    errors, expected = surrogate.mean(fresh) - truth(fresh), surrogate.deviation(fresh)
    assert np.abs(errors).mean() < 0.06
    assert np.mean(np.abs(errors) < 2 * expected) > 0.9
    assert surrogate.errors(fresh, 400, rng).std(axis=1).mean() == pytest.approx(
        expected.mean(), rel=0.15
    )
