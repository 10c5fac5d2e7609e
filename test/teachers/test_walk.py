from itertools import islice

import numpy as np
import pytest

from hpl_ros.errors import InvalidInput
from hpl_ros.teachers import LinearMap, LogarithmicMap, StochasticEnvironment
from hpl_ros.teachers.environment import lies
from hpl_ros.teachers.step_tuning import sign_advice, tuned_descent
from hpl_ros.teachers.walk import Walk, stationary_law, stationary_mean, transient_means

TARGET = 0.9123
STATIONARY_MEANS = {
    2: (0.617647, 0.689189, 0.730769),
    4: (0.747021, 0.834130, 0.864494),
    8: (0.861578, 0.916763, 0.932245),
    16: (0.885711, 0.903567, 0.906028),
    32: (0.916434, 0.921555, 0.921867),
    64: (0.913710, 0.914061, 0.914062),
    128: (0.910154, 0.910156, 0.910156),
    256: (0.912109, 0.912109, 0.912109),
    512: (0.913086, 0.913086, 0.913086),
    1024: (0.912598, 0.912598, 0.912598),
}
STEPS = LogarithmicMap(1e-3, 1e3)


@pytest.mark.parametrize(("resolution", "expected"), STATIONARY_MEANS.items())
def test_stationary_means_match_the_reference_table(resolution, expected):
    means = [stationary_mean(resolution, TARGET, p) for p in (0.7, 0.85, 0.95)]
    assert means == pytest.approx(expected, abs=5.1e-7)


@pytest.mark.parametrize(
    ("p", "mean", "peak"), [(0.7, 0.668596, 0.298383), (0.8, 0.683832, 0.377999)]
)
def test_the_law_has_two_equal_peaks_around_the_target(p, mean, peak):
    law = stationary_law(8, 0.65, p)
    assert law / law[0] == pytest.approx((p / (1 - p)) ** np.array([0, 1, 2, 3, 4, 5, 5, 4, 3]))
    assert (law[5], stationary_mean(8, 0.65, p)) == pytest.approx((peak, mean), abs=5e-7)


@pytest.mark.parametrize("target", [0, 0.5, 0.65, 1])
def test_a_simulated_walk_follows_the_stationary_law(target):
    teacher, walk, visits = StochasticEnvironment(target, 0.8), Walk(8, 4), np.zeros(9)
    for _ in range(10_000):
        walk = walk.step(teacher(walk.estimate))
        visits[walk.state] += 1
    assert visits / visits.sum() == pytest.approx(stationary_law(8, target, 0.8), abs=0.02)


@pytest.mark.parametrize(
    ("resolution", "p", "expected"),
    [
        (16, 0.7, (0.811046, 0.872688, 0.884742, 0.885667)),
        (64, 0.85, (0.675000, 0.845495, 0.910193, 0.910237)),
    ],
)
def test_means_over_time_match_the_reference(resolution, p, expected):
    means = transient_means(resolution, TARGET, p, 128)
    assert means[[16, 32, 64, 128]] == pytest.approx(expected, abs=5e-7)


def test_the_lead_test_has_the_error_and_cost_of_the_gamblers_ruin():
    teacher, replies = StochasticEnvironment(0.4, 0.7), []

    def counted(point):
        replies.append(teacher(point))
        return replies[-1]

    error = 1 / (1 + (0.7 / 0.3) ** 2)
    assert np.mean([lies(counted, 2) for _ in range(4000)]) == pytest.approx(error, abs=0.02)
    assert len(replies) / 4000 == pytest.approx(2 * (1 - 2 * error) / 0.4, rel=0.05)


@pytest.mark.parametrize(
    ("scale", "value", "point"),
    [(STEPS, 0.01, 1 / 6), (STEPS, 1, 1 / 2), (STEPS, 100, 5 / 6), (LinearMap(-2, 6), 0, 0.25)],
)
def test_maps_go_both_ways(scale, value, point):
    assert (scale.point(value), scale.value(point)) == pytest.approx((point, value))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: LinearMap(1, 1),
        lambda: LinearMap(0, np.inf),
        lambda: LogarithmicMap(0, 1),
        lambda: Walk(4, 5),
        lambda: stationary_law(4, 0.5, 0.2),
        lambda: StochasticEnvironment(2, 0.9),
        lambda: StochasticEnvironment(0.5, np.nan),
    ],
)
def test_impossible_settings_are_refused(mistake):
    with pytest.raises(InvalidInput):
        mistake()


def descend(state, count, cost=lambda v: 2 * v @ v):
    descent = tuned_descent(cost, lambda v: 4 * v, np.ones(1), STEPS, Walk(60, state))
    return [(abs(v[0]), walk.state) for v, walk in islice(descent, count)]


def test_the_walk_finds_newtons_step():
    sizes, states = zip(*descend(0, 28), strict=True)
    assert states == (*range(1, 25), 23, 24, 23, 24)
    assert [STEPS.value(i / 60) for i in (23, 24)] == pytest.approx([0.1995, 0.2512], abs=5e-5)
    assert sizes[-1] < 1e-8 < sizes[-2]


def test_the_guard_stops_a_long_step_from_diverging():
    guarded = [size for size, _ in descend(60, 60)]
    assert max(guarded) == 1
    assert guarded[-1] < 1e-8
    unguarded = [size for size, _ in descend(60, 60, cost=lambda v: 0)]
    assert np.log10(max(unguarded)) == pytest.approx(65, abs=1)


def test_gradients_advise_by_their_dot_product():
    assert [sign_advice([1, 1], after) for after in ([2, -1], [1, -2], [1, -1])] == [
        True,
        False,
        None,
    ]
