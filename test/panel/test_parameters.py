"""The panel on a task with named parameters and no model."""

import numpy as np
import pytest
from PyQt5.QtCore import QBuffer, Qt
from PyQt5.QtGui import QColor, QImage

from hpl_ros import Performance
from hpl_ros.judging.scenes import make_scene
from hpl_ros.judging.session import Session
from hpl_ros.panel.hardware_bar import LiveBar
from hpl_ros.panel.widgets.theme import SIDES
from hpl_ros.panel.window import Window
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.study.messages import BEST, Display, Live, PairRecord, Progress, SideRecord
from hpl_ros.study.storage.camera_frames import save_film

PARAMETERS = [{"name": "Follow.lookahead", "start": 0.5, "range": [0.1, 2]}]
# y comes first, so that the path's columns are not in order.
ROVER = {
    "signals": {"outputs": [{"name": "y", "unit": "m"}, {"name": "x", "unit": "m"}]},
    "path": {"x": "x", "y": "y"},
}


def lap(radius, seconds):
    """Half a circle, anticlockwise from the x axis. The plan's radius is 2 m."""
    angle = np.linspace(0, np.pi, 101)
    around = np.column_stack([np.sin(angle), np.cos(angle)])
    return Performance(seconds * angle / np.pi, radius * around, 2 * around, np.zeros((101, 0)))


@pytest.fixture
def ask(qtbot, tmp_path):
    def ask_(sections, runs, **pair):
        task = ParameterTask.from_sections("task", parameters=PARAMETERS, **sections)
        window = Window(Session("ada", lambda record: "id"), "/hpl")
        qtbot.addWidget(window)
        window.set_scene(make_scene(task.record()))
        lists = {"answers": [], "questions": [], "handled": []}
        window.session.on_progress(
            Progress(proposer="", since=0, state="judging", pair="1", status={}, **lists)
        )
        a = SideRecord(performance="old", parameters={"Follow.lookahead": 0.125}, recorded=True)
        b = SideRecord(performance="new", parameters={"Follow.lookahead": 1.75})
        record = PairRecord(id="1", study=str(tmp_path), number=1, a=a, b=b).copy(update=pair)
        window.session.on_pair(Display(record, runs))
        window.show()
        window.refresh()
        window.pair_view.playback.play(False)
        return window

    return ask_


def robot_at(view, colour):
    """Return where the marker is, in shares of the view: only it has whole blocks of colour."""
    image = view.grab().toImage()
    data = np.frombuffer(image.bits().asstring(image.sizeInBytes()), np.uint8)
    same = (data.reshape(image.height(), -1, 4)[50:, :, 2::-1] == QColor(colour).getRgb()[:3]).all(
        2
    )
    rows, columns = np.nonzero(np.lib.stride_tricks.sliding_window_view(same, (3, 3)).all((2, 3)))
    return columns.mean() / image.width(), (rows.mean() + 50) / image.height()


def test_a_mobile_robot_drives_along_its_path_and_waits_at_its_end(ask):
    view = ask(ROVER, (lap(1.7, 10), lap(2.3, 5))).pair_view
    view.playback.scrub(0)
    start = robot_at(view.views[0], SIDES[0])
    view.playback.scrub(5)
    top, end = robot_at(view.views[0], SIDES[0]), robot_at(view.views[1], SIDES[1])
    assert start[0] > 0.6 and top[0] == pytest.approx(0.5, abs=0.05) and end[0] < 0.4
    assert top[1] < start[1] - 0.3
    view.playback.scrub(9)
    assert robot_at(view.views[1], SIDES[1]) == end


def test_the_inside_of_a_left_turn_is_left_of_the_plan(ask):
    plot = ask(ROVER, (lap(1.7, 10), lap(2.3, 5))).pair_view.plots[0]
    assert plot.signal.title == "Left of the plan (m)"
    inside, outside = (values for _, values in plot.chart.curves)
    assert inside == pytest.approx(0.3, abs=0.005) and outside == pytest.approx(-0.3, abs=0.005)


def test_signals_and_parameters_have_their_names_and_a_slow_plant_plays_faster(qtbot, ask):
    time = np.linspace(0, 1200, 50)[:, None]
    runs = [Performance(time[:, 0], time / k, 0 * time, time / 99) for k in (20, 30)]
    signals = {"outputs": [{"name": "oven", "unit": "K"}], "efforts": ["heater"]}
    window = ask({"signals": signals}, runs)
    titles = [plot.signal.title for plot in window.pair_view.plots]
    assert titles == ["oven (K)", "oven error (K)", "heater"]
    assert window.pair_view.playback.speed == 20
    qtbot.keyClick(window, "g")
    window.grab()
    assert window.page.toPlainText().split()[-3:] == ["Follow.lookahead", "0.125", "1.75"]


@pytest.mark.parametrize(
    ("pair", "filmed"), [({"simulated": False}, [True, True]), ({"id": BEST}, [True, False])]
)
def test_a_robot_with_no_model_is_drawn_live_stopped_and_filmed(qtbot, ask, tmp_path, pair, filmed):
    file, calls = QBuffer(), []
    QImage(8, 8, QImage.Format_Mono).save(file, "PNG")
    for name in ("old", "new"):
        save_film(str(tmp_path), name, [(0, bytes(file.data()))])
    window = ask(ROVER, (lap(1.7, 10), lap(2.3, 5)))
    bar, shown = LiveBar(window, calls.append, print), window.session.shown
    bar.on_live(Live(robot="hardware", phase="holding"))
    assert "gains" not in bar.words.text()
    bar.films.show_pair(shown.pair.copy(update=pair))
    assert [not screen.picture.isNull() for screen in bar.films.screens[:2]] == filmed

    window.pair_view.dim("Waiting")
    for state in ([], [0.1, 2.0]):
        running = {"phase": "performing", "role": "C", "state": state, "reference": state}
        bar.on_live(Live(robot="hardware", **running))
    assert robot_at(window.pair_view.views[2], SIDES[2])[0] > 0.6
    qtbot.keyClick(window, Qt.Key_Escape)
    assert calls == ["stop"]


@pytest.mark.parametrize(("level", "swing"), [(5e6, 20), (0, 3e-9), (7, 0)])
def test_a_plot_has_room_for_a_signal_of_any_size(ask, level, swing):
    time = np.linspace(0, 7, 50)
    state = (level + swing * np.sin(time))[:, None]
    run = Performance(time, state, 0 * state + level, np.zeros((50, 0)))
    window = ask({"signals": {"outputs": ["pressure"]}}, (run, run))
    window.grab()
    axes = window.pair_view.plots[0].axes
    assert axes.values[0] < level - swing <= level + swing < axes.values[1]
    assert np.ptp(axes.values) <= (3 * swing or level)
    assert len(set(axes.value_ticks.values())) == len(axes.value_ticks) > 1
