from itertools import islice, product

import numpy as np
import pytest

from hpl_ros.errors import InvalidInput
from hpl_ros.teachers import StochasticEnvironment
from hpl_ros.teachers.automaton import RewardInaction
from hpl_ros.teachers.environment import inverted
from hpl_ros.teachers.tertiary import TertiarySearch, prune


def test_a_reward_moves_probability_as_in_the_worked_example():
    automaton = RewardInaction((0.4, 0.3, 0.1, 0.2), retention=0.9)
    automaton.reward(1)
    assert automaton.probabilities == pytest.approx([0.36, 0.37, 0.09, 0.18])


def test_actions_are_drawn_with_their_probabilities():
    automaton, random = RewardInaction((0.5, 0, 0.2, 0.3), 0.9), np.random.default_rng(0)
    counts = np.bincount([automaton.draw(random) for _ in range(5000)])
    assert counts / 5000 == pytest.approx([0.5, 0, 0.2, 0.3], abs=0.02)


@pytest.mark.parametrize("sides", product(("left", "inside", "right"), repeat=3))
def test_an_epoch_keeps_the_thirds_that_fit_its_verdicts(sides):
    # Slide a target along [0, 6), whose thirds have midpoints 1, 3 and 5.
    def true_sides(target):
        return tuple(("inside", "right", "left")[np.sign(target - mid)] for mid in (1, 3, 5))

    thirds = {0: [0], 1: [0], 2: [0, 1], 3: [1], 4: [1, 2], 5: [2], 6: [2]}
    fitting = next((thirds[at] for at in thirds if true_sides(at) == sides), [0, 1, 2])
    assert prune((0, 6), sides) == (2 * fitting[0], 2 * fitting[-1] + 2)


@pytest.mark.parametrize("accuracy", [0.8, 0.1])
def test_teachers_and_liars_give_the_published_errors(accuracy):
    search, random = TertiarySearch(), np.random.default_rng(0)
    advice = StochasticEnvironment(0.9123, accuracy)
    liar = search.lies(advice, random)
    assert liar == (accuracy < 0.5)
    kept = list(islice(search.intervals(inverted(advice) if liar else advice, random), 3))
    assert np.array(kept) == pytest.approx(np.array([[2 / 3, 1], [7 / 9, 1], [23 / 27, 1]]))
    errors = 100 * abs(np.mean(kept, axis=1) / 0.9123 - 1)
    assert errors.round(2).tolist() == [8.66, 2.57, 1.49]


def test_an_epoch_asks_each_third_the_same_number_of_times():
    points = []
    TertiarySearch(steps=40).epoch(points.append, (-1, 2), np.random.default_rng(0))
    assert np.histogram(points, [-1, 0, 1, 2])[0].tolist() == [40, 40, 40]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: RewardInaction((0.5, 0.5), 1),
        lambda: RewardInaction((0.5, 0.6), 0.9),
        lambda: TertiarySearch(margin=0.6),
    ],
)
def test_impossible_settings_are_refused(mistake):
    with pytest.raises(InvalidInput):
        mistake()
