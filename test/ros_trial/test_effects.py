import numpy as np
import pytest

from hpl_ros.parameters.effects import no_effect_notice
from hpl_ros.performance import Performance
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.resume import open_study
from hpl_ros.study.status import describe, status

NAMES = ["frequency", "damping", "third"]
TIME = np.linspace(0, 6, 120)


def response(x, used, noise, rng):
    """A damped oscillation, which only the `used` share of each parameter reaches."""
    frequency, damping, size = np.array([3, 0.3, 1]) * np.exp(2 * used * x)
    error = size * np.exp(-damping * frequency * TIME) * np.cos(frequency * TIME)
    state = (error + noise * rng.standard_normal(len(TIME)))[:, None]
    return Performance(TIME, state, 0 * state, -frequency * state)


def notice(used, count=24, noise=0.005, spread=(0.2, 0.2, 0.2), seed=0):
    rng = np.random.default_rng(seed)
    xs = np.vstack([np.zeros((2, 3)), rng.uniform(-1, 1, (count, 3)) * spread])
    return no_effect_notice(NAMES, [(x, response(x, np.array(used), noise, rng)) for x in xs])


def test_a_node_that_ignores_everything_is_found_within_a_few_runs():
    assert notice([0, 0, 0], count=5).startswith("No parameter shows an effect")


@pytest.mark.parametrize("seed", range(3))
def test_only_a_parameter_that_is_ignored_is_named(seed):
    assert notice([1, 1, 0], seed=seed).startswith("No effect shows for third.")
    assert notice([1, 1, 0.2], seed=seed) == ""


@pytest.mark.parametrize("weak", [{"count": 8}, {"spread": (0.2, 0.2, 0.01)}, {"noise": 0.15}])
def test_nothing_is_said_without_evidence(weak):
    assert "third" not in notice([1, 1, 0], **weak)


def test_repeats_that_differ_much_are_no_evidence():
    rng = np.random.default_rng(0)
    xs = np.vstack([np.zeros((2, 3)), rng.uniform(-0.2, 0.2, (5, 3))])
    erratic = [response(x + 0.1 * (-1) ** i, 1, 0, rng) for i, x in enumerate(xs)]
    assert no_effect_notice(NAMES, list(zip(xs, erratic, strict=True))) == ""


def test_the_notice_reaches_the_status(tmp_path):
    rng = np.random.default_rng(0)
    with open_study(*resolve({"task": "diff_drive", "study": str(tmp_path / "s")})) as study:
        while (trial := study.advance()) and not status(study.store)["no_effect"]:
            same = response(np.zeros(3), 0, 0, rng)
            state, effort = np.tile(same.state, 3), np.tile(same.effort, 2)
            study.store.performed(trial, Performance(TIME, state, 0 * state, effort))
        assert "No parameter shows an effect" in describe(status(study.store))
