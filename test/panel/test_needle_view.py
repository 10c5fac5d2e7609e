import numpy as np
import pytest

from hpl_ros.needle import Experiment, trial
from hpl_ros.panel.needle_view import NeedleView


@pytest.fixture
def view(qtbot):
    view = NeedleView()
    qtbot.addWidget(view)
    return view


def ends(qtbot, view, text):
    qtbot.waitUntil(lambda: view.status.text().startswith(text), timeout=30_000)


def test_it_draws_the_search_that_its_controls_describe(qtbot, view):
    view.dimension.setValue(10)
    view.suit.click()
    view.tolerance.setValue(0.2)
    expected = trial(Experiment(10, tolerance=0.2))
    ends(qtbot, view, f"Found after {expected.judgments:,} judgments")
    assert view.distance.yData[-1] == expected.distance
    # The path's first axis points at the target, whose distance is where the other curve starts.
    end = view.path.xData[-1] - view.distance.yData[0], view.path.yData[-1]
    assert np.hypot(*end) <= 0.2


def test_the_controls_can_kill_or_starve_a_search(qtbot, view):
    view.dimension.setValue(50)
    view.nines.setValue(0.5)
    ends(qtbot, view, "Dead")
    view.gas.setValue(3)
    ends(qtbot, view, "Wandering after 3 ")


def test_a_huge_search_can_be_abandoned_for_another_learner(qtbot, view):
    view.dimension.setValue(20_000)
    view.suit.click()
    ends(qtbot, view, "Searching after")
    view.learner.setCurrentText("sweep")
    view.dimension.setValue(5)
    ends(qtbot, view, "Found")
    assert not view.nines.isEnabled()
