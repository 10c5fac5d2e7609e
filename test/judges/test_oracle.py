from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from hpl_ros import Performance, Task
from hpl_ros.judges import cost_terms
from hpl_ros.judges.costs import TASTES, make_taste
from hpl_ros.judges.noise_model import JudgeNoise
from hpl_ros.judges.oracle import Oracle
from hpl_ros.robot.spaces import make_space
from hpl_ros.signals import Signal, Signals


def sine(size, aborted=None):
    time = np.linspace(0, 4 * np.pi, 4001)
    state = size * np.column_stack([np.sin(time), np.cos(time)])
    return Performance(time, state, 0 * state, state[:, :1], aborted)


def shares(a=1.0, b=2.0, numbers=range(1, 1001), **noise):
    oracle, runs = (
        Oracle(lambda run: run.state[0, 1], JudgeNoise(**noise), 0),
        (sine(a), sine(b)),
    )
    answers = Counter(oracle.judge(number, *runs) for number in numbers)
    return {answer: count / len(numbers) for answer, count in answers.items()}


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (cost_terms.rms_error, 3 / 2**0.5),
        (cost_terms.effort_rate, 3 / 2**0.5),
        (cost_terms.jerk, 3 / 2**0.5),
        (cost_terms.diverging_error, 3 / 2),
        (cost_terms.peak_effort, 3),
    ],
)
def test_measures_of_a_sine_are_those_of_calculus(measure, expected):
    assert measure(sine(3)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("noise", "expected"),
    [
        ({}, {"a": 1}),
        ({"accuracy": 0.1}, {"a": 0.1, "b": 0.9}),
        ({"ties": 0.3}, {"a": 0.7, "tie": 0.3}),
        ({"skips": 0.2}, {"a": 0.8, "skip": 0.2}),
        ({"bias": -0.4}, {"a": 0.6, "b": 0.4}),
        ({"jnd": 0.1, "b": 1.05}, {"tie": 1}),
        ({"jnd": 0.1, "b": 1.15}, {"a": 1}),
        # The costs differ by 0.073, which is one standard deviation of their difference.
        ({"noise": 0.05, "b": 1.073}, {"a": 0.84, "b": 0.16}),
        ({"fatigue": 0.01, "numbers": range(1000, 2000)}, {"a": 0.5, "b": 0.5}),
        ({"fatigue": 0.01, "numbers": range(1, 3)}, {"a": 1}),
    ],
)
def test_each_kind_of_noise_happens_as_often_as_it_is_set_to(noise, expected):
    assert shares(**noise) == pytest.approx(expected, abs=0.04)


def test_an_aborted_performance_loses_whatever_its_cost():
    oracle, fallen = Oracle(cost_terms.rms_error, JudgeNoise(), 0), sine(0.1, "fell")
    assert oracle.judge(1, fallen, sine(5)) == "b"
    assert oracle.judge(1, fallen, fallen) == "both_bad"


def test_the_start_costs_one_and_brisk_and_gentle_disagree():
    task = Task.load("pendulum")
    baseline = task.perform(task.start_gains)
    costs = {name: make_taste(name, baseline, 0) for name in TASTES}
    assert [cost(baseline) for cost in costs.values()] == pytest.approx([1] * len(TASTES))
    eager = task.perform(make_space(task).controller(np.repeat([2.0, 0.0], [2, 8])).gains)
    assert costs["brisk"](eager) < 1 < costs["gentle"](eager)


def test_a_push_is_not_overshoot():
    time, reference = np.arange(5.0), np.array([[0.0], [1], [1], [1], [1]])
    pushed, overshooting = (
        Performance(time, reference + np.c_[error], reference, reference)
        for error in ([0, 0, 0, 0, 0.5], [0, 0.1, 0, 0, 0])
    )
    oracle = Oracle(cost_terms.overshoot, JudgeNoise(), 0)
    assert oracle.judge(1, replace(pushed, pushes=((3, 3.5),)), overshooting) == "a"
    assert oracle.judge(1, pushed, overshooting) == "b"


def test_cost_terms_follow_the_signals_whatever_their_order():
    run = sine(3)
    signals = Signals((Signal("v", "m/s", "rate"), Signal("x", "m", "output")), run.signals.effort)
    state = run.state[:, ::-1] * [2, 1]
    swapped = replace(run, state=state, signals=signals)
    assert cost_terms.rms_error(swapped) == pytest.approx(3 / 2**0.5, rel=0.01)
    assert cost_terms.jerk(swapped) == pytest.approx(6 / 2**0.5, rel=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TASTES)
@pytest.mark.parametrize("last", [0, 1e-200, 1e300, np.inf, np.nan])
@pytest.mark.parametrize("samples", [1, 2, 9])
def test_a_start_that_aborted_at_once_still_gives_finite_costs(name, samples, last):
    state = np.zeros((samples, 2))
    state[-1] = last
    start = Performance(np.arange(samples), state, np.zeros((samples, 2)), state[:, :1], "fell")
    assert np.isfinite(make_taste(name, start, 0)(sine(1)))


@pytest.mark.parametrize(
    ("accuracy", "expected"), [(0.9, [5, 85, 5, 5]), (0.5, [25] * 4), (0.1, [5, 5, 85, 5])]
)
def test_of_four_it_picks_the_best_or_the_worst_or_slips_to_any(accuracy, expected):
    oracle = Oracle(lambda run: run.state[0, 1], JudgeNoise(accuracy=accuracy), 0)
    runs = [sine(size) for size in (2, 1, 4, 3)]
    answers = Counter(oracle.judge(number, *runs) for number in range(1000))
    assert [answers[side] / 10 for side in "abcd"] == pytest.approx(expected, abs=4)


def test_it_cannot_tell_apart_what_differs_by_less_than_its_sight():
    assert shares(1, 1.08, range(20), sight=0.1) == {"tie": 1}
    assert shares(1, 1.15, range(20), sight=0.1) == {"a": 1}


@pytest.mark.parametrize(
    ("cost", "kind"),
    [
        (cost_terms.peak_effort, "less_effort"),
        (lambda run: np.abs(run.rates).mean(), "calmer"),
        (lambda run: np.maximum(-run.output_error, 0).mean(), "faster"),
        (lambda run: np.maximum(run.output_error, 0).mean(), "less_overshoot"),
    ],
)
def test_half_of_its_answers_have_a_hint_from_its_cost_and_one_in_five_is_wrong(cost, kind):
    time = np.linspace(0, 6, 61)[:, None]
    state = np.exp(-time / 2) * np.hstack([-np.cos(3 * time), 3 * np.sin(3 * time)])
    run = Performance(time[:, 0], state, 0 * state, state[:, :1])
    oracle = Oracle(cost, JudgeNoise(hints=0.5), 0)
    hints = [hint.kind for n in range(300) for hint in oracle.feedback(n, run, run).hints]
    assert len(hints) / 300 == pytest.approx(0.5, abs=0.07)
    assert hints.count(kind) / len(hints) == pytest.approx(0.8, abs=0.08)
