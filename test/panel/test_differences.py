"""What the panel does so that an operator can tell the sides apart."""

from itertools import combinations

import numpy as np
import pytest
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtGui import QColor, QWheelEvent
from PyQt5.QtWidgets import QApplication

from hpl_ros import Performance
from hpl_ros.judging.scales import SteadyScale
from hpl_ros.judging.scenes import make_scene
from hpl_ros.panel.widgets.theme import SIDES
from hpl_ros.study.messages import Display
from hpl_ros.study.recorded_checks import recorded_check

TIME = np.linspace(0, 9, 451)
TWO_MASSES = {
    "robot": {
        "a": [[0, 0, 1, 0], [0, 0, 0, 1], [-1, 0, 0, 0], [0, -1, 0, 0]],
        "b": [[0], [0], [1], [2]],
        "joints": ["near", "far"],
    },
    "manoeuvre": {"duration": 9},
    "gains": {"tolerances": {"position": 0.2, "effort": 2}},
}
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
COLOUR_BLINDNESS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


def run(bump=0.0, lag=0.05, spike=1.0):
    """Both masses follow a ramp to 1 m with a wavy lag. The far one has a bump at 6 s."""
    reference = np.column_stack([TIME / 9, TIME / 9, 0 * TIME, 0 * TIME])
    state = reference - lag * np.outer(np.sin(TIME), [1, 1, 0, 0])
    state[:, 1] += bump * np.exp(-(((TIME - 6) / 0.3) ** 2))
    effort = np.where(TIME < 0.1, spike, np.sin(TIME))
    return Performance(TIME, state, reference, effort[:, None])


@pytest.fixture
def show(window):
    window.set_scene(make_scene({"name": "masses", "spec": TWO_MASSES}))
    pair = window.session.shown.pair

    def show_(*runs, **sides):
        more = dict.fromkeys("cd"[: len(runs) - 2], pair.a)
        window.session._pairs.pending = Display(pair.copy(update=more | sides), runs)
        window.refresh()
        window.pair_view.playback.play(False)
        window.grab()
        return window.pair_view

    return show_


def test_it_opens_on_the_signal_and_the_stretch_where_the_sides_differ(show):
    view = show(run(), run(bump=0.02))
    assert [plot.signal.name for plot in view.plots[:2]] == ["far", "far error"]
    assert view.plots[1].axes.times == pytest.approx((4.5, 7.5), abs=0.1)
    assert view.plots[0].axes.times == (0, 9)
    assert view.playback.time == pytest.approx(4.5, abs=0.1)


def test_the_first_plot_opens_where_the_requirements_are(show, window):
    spec = TWO_MASSES | {"requirements": {"final_error": {"near": 0.1}}}
    window.set_scene(make_scene({"name": "masses", "spec": spec}))
    plots = show(run(), run(lag=0.051, bump=0.02)).plots
    assert [plot.signal.name for plot in plots[:2]] == ["near", "far error"]
    assert plots[0].chart.limits["required"]


def test_small_errors_are_magnified_and_a_check_no_differently(show, press):
    assert show(run(lag=0.4), run(lag=0.5)).views[0].captions() == []
    assert show(run(), run(bump=0.02)).views[1].captions() == ["Error magnified 3 times"]
    for variant in range(3):
        assert show(*recorded_check(run(), 0, variant)).state.magnification == 3
    press("m", "m")
    assert show(run(), run(bump=0.02)).state.magnification == 1
    press("0")
    assert show(run(), run(bump=0.02)).state.magnification == 3


def test_a_plot_is_signed_and_scaled_past_the_opening_spike(show):
    low, high = show(run(spike=50), run(spike=40)).plots[2].axes.values
    assert -1.5 < low < -1 and 1 < high < 1.5


def test_a_scale_stays_put_and_comes_back_after_a_wild_question():
    scale = SteadyScale()
    usual = scale.holding((-1, 2))
    assert scale.holding((-0.5, 1.5)) == scale.holding((-1.2, 2.1)) == usual
    assert scale.holding((-5, 5))[1] > 5
    assert scale.holding((-1, 2)) == usual
    assert scale.holding((0, 0.01))[1] < 0.02
    low, high = scale.holding((5, 5))
    assert low < 5 < high


def test_the_wheel_zooms_about_the_pointer_and_z_shows_it_all(show, press):
    plot = show(run(), run(bump=0.02)).plots[0]
    at = QPointF(plot.axes.x(6), 50)
    notches = QPoint(0, 360), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    QApplication.sendEvent(plot, QWheelEvent(at, at, QPoint(), *notches))
    assert np.ptp(plot.axes.times) < 5 and plot.axes.time(at.x()) == pytest.approx(6)
    press("z")
    assert plot.axes.times == (0, 9)


def test_no_line_hides_another_that_is_the_same(show):
    image = show(run(), run(), run(), run()).plots[2].grab().toImage()
    data = np.frombuffer(image.bits().asstring(image.sizeInBytes()), np.uint8).reshape(-1, 4)
    counts = [
        (np.abs(data[:, 2::-1] - QColor(c).getRgb()[:3]).max(axis=1) < 25).sum() for c in SIDES
    ]
    assert min(counts) > max(20, max(counts) / 3)


@pytest.mark.parametrize("eye", COLOUR_BLINDNESS)
def test_the_four_colours_stay_apart_for_the_colour_blind(eye):
    linear = np.array([QColor(each).getRgbF()[:3] for each in SIDES]) ** 2.2
    seen = 255 * np.clip(linear @ np.transpose(eye), 0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 50


def test_each_side_has_a_view_and_a_key_and_a_pair_has_no_third(qtbot, show, window, harness):
    for sides, key, sent in [(2, "c", []), (3, "d", []), (4, Qt.Key_Right, []), (4, "d", ["d"])]:
        view = show(*(run(bump=0.01 * side) for side in range(sides)))
        assert sum(each.isVisible() for each in view.views) == sides
        assert sum(window.answers[side].isVisible() for side in "abcd") == sides
        harness.now += 1
        qtbot.keyClick(window, key)
        assert [record.answer for record in harness.outbox] == sent


def test_a_shorter_run_says_so_and_a_recording_is_not_named(show, window):
    whole = run(lag=0.4)
    short = Performance.from_table(whole.table()[:201], 4, None)
    recorded = window.session.shown.pair.b.copy(update={"recorded": True})
    view = show(short, whole, b=recorded, simulated=False)
    view.playback.scrub(8)
    captions = [each.captions() for each in view.views[:2]]
    assert captions == [["A ended at 4.0 s"], []]
    assert window.provenance.text() == "One side is a recording of an earlier run."
