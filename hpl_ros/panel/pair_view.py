"""Where a pair is watched: two views, the playback controls and the plots."""

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QSlider, QWidget

from hpl_ros.judging.plot_series import menus
from hpl_ros.judging.scene import Scene
from hpl_ros.panel.playback import Playback
from hpl_ros.panel.plots import Plot
from hpl_ros.panel.render.renderers import make_renderer
from hpl_ros.panel.render.viewport import View, ViewState
from hpl_ros.panel.widgets.theme import Button, column, label, row
from hpl_ros.performance import Performance
from hpl_ros.study.messages import BEST, Display
from hpl_ros.trial import NOMINAL

MAGNIFICATIONS = (1, 3, 10)
SLIDER_STEPS = 1000


class PairView(QWidget):
    """Plays a pair's performances in step, through one camera.

    Attributes:
        display: the pair that was last presented.
        playback: the clock; connect to its `moved` to play anything else in step.
    """

    def __init__(self) -> None:
        super().__init__()
        self.state, self.playback = ViewState(), Playback()
        self.scene: Scene | None = None
        self.display: Display | None = None
        self.views = [View(self.state, (0,)), View(self.state, (1,))]
        self.plots = [Plot() for _ in range(3)]
        self._play = Button("", self.toggle_play)
        self._play.setFixedWidth(118)
        self._speed = Button("", self.next_speed)
        self._overlay = Button("Overlay\tO", self.toggle_overlay)
        self._magnify = Button("", self.next_magnification)
        for toggle in (self._speed, self._overlay, self._magnify):
            toggle.setCheckable(True)
        self._clock = label(style="faint")
        self._clock.setFixedWidth(48)
        self._slider = QSlider(Qt.Orientation.Horizontal)
        self._slider.setRange(0, SLIDER_STEPS)
        self._slider.setPageStep(SLIDER_STEPS // 20)
        self._slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._slider.actionTriggered.connect(self._on_slider)
        controls = self._play, self._slider, self._clock, self._speed, self._overlay, self._magnify
        layout = column(
            row(*self.views, stretch=(0, 1)),
            row(*controls, stretch=(1,)),
            row(*(plot.card for plot in self.plots), stretch=(0, 1, 2)),
        )
        layout.setStretch(0, 5)
        layout.setStretch(2, 2)
        self.setLayout(layout)
        self.playback.moved.connect(self._on_time)
        for view in self.views:
            view.orbited.connect(self.redraw)
        self._label_controls()

    def set_scene(self, scene: Scene) -> None:
        self.scene, self.display = scene, None
        self.state.renderer = make_renderer(scene, self.state.camera)
        self.state.runs, self.state.live = {}, {}
        for plot, signals in zip(self.plots, menus(scene), strict=True):
            plot.offer(signals)

    def present(self, display: Display) -> None:
        """Play a pair from its start. It must fit the scene."""
        assert self.scene
        self.display, pair = display, display[0]
        self.state.names = ("Best", "Start") if pair.id == BEST else ("A", "B")
        self.state.pushes = self.scene.manoeuvre(pair.scenario).pushes
        self.state.scenario = pair.scenario
        self.state.waiting_for = ""
        self._prepare_runs()
        runs = list(self.state.runs.values())
        duration = max(*(drawn.run.time[-1] for drawn in runs), self.scene.body.dt)
        for plot in self.plots:
            plot.compare(runs, duration, self.state.pushes)
        self.playback.start(duration)
        self._label_controls()

    def dim(self, reason: str) -> None:
        """Stop and dim the pair, and say why, until the next is presented."""
        if reason != self.state.waiting_for:
            self.state.waiting_for, self.display = reason, None
            self.playback.play(False)
            self._label_controls()
            self.redraw()

    def show_live(self, side: int, so_far: Performance | None, scenario: str = NOMINAL) -> None:
        """Draw a performance that is going on as A (0) or B (1). None goes back to recordings."""
        self.state.live.pop(side, None)
        if so_far and self.scene and self.state.renderer and self.scene.fits(so_far):
            self.state.scenario = scenario
            self.state.live[side] = self.scene.drawn(so_far, self.state.magnification, scenario)
            self.state.renderer.prepare(
                [*self.state.runs.values(), *self.state.live.values()], scenario
            )
        self.redraw()

    def toggle_play(self) -> None:
        self.playback.play(bool(self.display) and not self.playback.playing)
        self._label_controls()

    def step(self, seconds: float) -> None:
        self.playback.scrub(self.playback.time + seconds)
        self._label_controls()

    def replay(self) -> None:
        if self.display:
            self.playback.start(self.playback.duration)
            self._label_controls()

    def next_speed(self) -> None:
        self.playback.next_speed()
        self._label_controls()

    def toggle_overlay(self) -> None:
        left, right = self.views
        left.sides = (0,) if len(left.sides) > 1 else (0, 1)
        right.setVisible(len(left.sides) == 1)
        self._label_controls()

    def next_magnification(self) -> None:
        place = MAGNIFICATIONS.index(self.state.magnification)
        self.state.magnification = MAGNIFICATIONS[(place + 1) % len(MAGNIFICATIONS)]
        self._prepare_runs()
        self._label_controls()

    def orbit(self, right: float, up: float, zoom: float = 1) -> None:
        self.state.camera.orbit(right, up)
        self.state.camera.zoom(zoom)
        self.redraw()

    def reset_camera(self) -> None:
        self.state.camera.reset()
        self.redraw()

    def redraw(self) -> None:
        for view in self.views:
            view.update()

    def _prepare_runs(self) -> None:
        if self.display and self.scene and self.state.renderer:
            pair, performances = self.display
            runs = [
                self.scene.drawn(run, self.state.magnification, pair.scenario)
                for run in performances
            ]
            self.state.runs = dict(enumerate(runs))
            self.state.renderer.prepare(runs, pair.scenario)
        self.redraw()

    def _on_slider(self) -> None:
        self.playback.scrub(self.playback.duration * self._slider.sliderPosition() / SLIDER_STEPS)
        self._label_controls()

    def _on_time(self, time: float) -> None:
        self.state.time = time
        self._clock.setText(f"{time:.1f} s")
        self._slider.setValue(round(SLIDER_STEPS * time / (self.playback.duration or 1)))
        for plot in self.plots:
            plot.move_cursor(time)
        self.redraw()

    def _label_controls(self) -> None:
        speed, times = self.playback.speed, self.state.magnification
        self._play.setText("Freeze\tSpace" if self.playback.playing else "Play\tSpace")
        self._speed.setText("Slow\tL" if speed == 1 else f"Speed 1/{1 / speed:g}\tL")
        self._speed.setChecked(speed < 1)
        self._overlay.setChecked(len(self.views[0].sides) > 1)
        self._magnify.setText("Magnify\tM" if times == 1 else f"Error x{times}\tM")
        self._magnify.setChecked(times > 1)
