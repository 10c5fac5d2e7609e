"""Where a question is watched: a view for each side, the playback controls and the plots."""

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QBoxLayout, QWidget

from hpl_ros.judging.difference import MAGNIFICATIONS, clearest_stretch, magnification
from hpl_ros.judging.plot_series import menus
from hpl_ros.judging.scene import DrawnRun, Scene
from hpl_ros.panel.playback import Playback
from hpl_ros.panel.plots import Plot
from hpl_ros.panel.render.renderers import make_renderer
from hpl_ros.panel.render.viewport import NAMES, View, ViewState
from hpl_ros.panel.timeline import TimelineBar
from hpl_ros.panel.widgets.theme import Button, boxed, column, label, row
from hpl_ros.performance import Performance
from hpl_ros.study.messages import BEST, Display
from hpl_ros.trial import NOMINAL

SHORTEST_DURATION = 0.01  # seconds, for runs that were all aborted at once
VIEW_HEIGHT = 4  # these three are in proportion
GAUGE_HEIGHT = 2
PLOT_HEIGHT = 3
FEW_GAUGES = 3


class PairView(QWidget):
    """Plays a question's performances in step, through one camera.

    Attributes:
        display: the question that was last presented.
        sides: how many it has.
        playback: the clock; connect to its `moved` to play anything else in step.
        sought: gives each time to which the operator moves the playback.
    """

    sought = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.state, self.playback = ViewState(), Playback()
        self.scene: Scene | None = None
        self.display: Display | None = None
        self.views = [View(self.state, (side,)) for side in range(len(NAMES))]
        self.plots = [Plot(), Plot(close_up=True), Plot()]
        self.timeline = TimelineBar()
        self.sides, self._overlaid = 2, False
        self._chosen_magnification: int | None = None
        self._play = Button("", self.toggle_play)
        self._play.setFixedWidth(118)
        self._speed = Button("", self.next_speed)
        self._overlay = Button("Overlay\tO", self.toggle_overlay)
        self._magnify = Button("", self.next_magnification)
        for toggle in (self._speed, self._overlay, self._magnify):
            toggle.setCheckable(True)
        self._clock = label(style="faint")
        self._clock.setFixedWidth(54)
        self._cell_layouts = [row(view, stretch=(0,), spacing=0) for view in self.views]
        self._cells = [boxed(each) for each in self._cell_layouts]
        controls = self._play, self.timeline, self._clock, self._speed, self._overlay, self._magnify
        self._rows = column(
            row(*self._cells, stretch=(0, 1, 2, 3)),
            row(*controls, stretch=(1,)),
            row(*(plot.card for plot in self.plots), stretch=(0, 1, 2)),
        )
        self._rows.setStretch(0, VIEW_HEIGHT)
        self._rows.setStretch(2, PLOT_HEIGHT)
        self.setLayout(self._rows)
        self.playback.moved.connect(self._on_time)
        for view in self.views:
            view.orbited.connect(self.redraw)
        for sought in (self.timeline.sought, *(plot.sought for plot in self.plots)):
            sought.connect(self._seek)
        self._arrange(2)

    def add_beside(self, side: int, widget: QWidget) -> None:
        """Put a widget next to one side's view."""
        self._cell_layouts[side].addWidget(widget, 1)

    def set_scene(self, scene: Scene) -> None:
        self.scene, self.display = scene, None
        self.state.renderer = make_renderer(scene, self.state.camera)
        self.state.runs, self.state.live = {}, {}
        few_gauges = not scene.tip and len(scene.positions) <= FEW_GAUGES
        self._rows.setStretch(0, GAUGE_HEIGHT if few_gauges else VIEW_HEIGHT)
        for plot, signals in zip(self.plots, menus(scene), strict=True):
            plot.offer(signals)

    def present(self, display: Display) -> None:
        """Play a question from where its sides differ most. It must fit the scene."""
        assert self.scene
        self.display, pair, state = display, display.pair, self.state
        state.names = ("Best", "Start", *NAMES[2:]) if pair.id == BEST else NAMES
        # In a question, the recording is of the best so far, and to mark it would sway the answer.
        named = pair.sides if pair.id == BEST else []
        state.recorded = {place for place, side in enumerate(named) if side.recorded}
        state.pushes, state.waiting_for, state.live = self.scene.pushes(pair.scenario), "", {}
        self._prepare_runs()
        runs = list(state.runs.values())
        duration = max(*(drawn.end for drawn in runs), SHORTEST_DURATION)
        plots = [plot for plot in self.plots if plot.menu.count()]
        for plot in plots:
            plot.compare(runs, duration)
        leading = max(plots, key=lambda plot: plot.opens_close_up)
        stretch = clearest_stretch(leading.signal, runs)
        for plot in plots:
            plot.mark_stretch(stretch)
        self.timeline.duration, self.timeline.stretch = duration, stretch
        self.playback.start(duration, stretch[0] if stretch else 0)
        self._arrange(len(runs))

    def dim(self, reason: str) -> None:
        """Stop and dim the question, and say why, until the next is presented."""
        if reason != self.state.waiting_for:
            self.state.waiting_for, self.display = reason, None
            self.playback.play(False)
            self._label_controls()
            self.redraw()

    def show_live(self, side: int, so_far: Performance | None, scenario: str = NOMINAL) -> None:
        """Draw a performance that is going on, never magnified. None goes back to recordings."""
        state = self.state
        state.live.pop(side, None)
        if so_far and self.scene and state.renderer and self.scene.fits(so_far):
            state.live[side] = self.scene.drawn(so_far, 1, scenario)
            state.renderer.prepare([*state.runs.values(), *state.live.values()], scenario)
            if side >= self.sides:
                self._arrange(side + 1)
        self.redraw()

    def mark_moment(self, time: float | None) -> None:
        if time != self.timeline.moment:
            self.timeline.moment = time
            self.timeline.update()

    def toggle_play(self) -> None:
        self.playback.play(bool(self.display) and not self.playback.playing)
        self._label_controls()

    def step(self, seconds: float) -> None:
        self._seek(self.playback.time + seconds)

    def replay(self) -> None:
        if self.display:
            self.playback.start(self.playback.duration)
            self._label_controls()

    def next_speed(self) -> None:
        self.playback.next_speed()
        self._label_controls()

    def toggle_overlay(self) -> None:
        self._overlaid = not self._overlaid
        self._arrange(self.sides)

    def toggle_close_up(self) -> None:
        """Show the whole performance in every plot, or else only where the sides differ most."""
        close_up = not any(plot.close_up for plot in self.plots)
        for plot in self.plots:
            plot.close_up = close_up
            plot.reset_zoom()

    def next_magnification(self) -> None:
        """The operator's choice then stays, until the views are reset."""
        place = MAGNIFICATIONS.index(self.state.magnification)
        self._chosen_magnification = MAGNIFICATIONS[(place + 1) % len(MAGNIFICATIONS)]
        self._prepare_runs()

    def orbit(self, right: float, up: float, zoom: float = 1) -> None:
        self.state.camera.orbit(right, up)
        self.state.camera.zoom(zoom)
        self.redraw()

    def reset_views(self) -> None:
        self.state.camera.reset()
        self._chosen_magnification = None
        for plot in self.plots:
            plot.close_up = plot.opens_close_up
            plot.reset_zoom()
        self._prepare_runs()

    def redraw(self) -> None:
        for view in self.views:
            view.update()

    def _arrange(self, sides: int) -> None:
        self.sides, shown = sides, 1 if self._overlaid else sides
        self.views[0].sides = tuple(range(sides)) if self._overlaid else (0,)
        directions = QBoxLayout.Direction
        for side, (cell, layout) in enumerate(zip(self._cells, self._cell_layouts, strict=True)):
            cell.setVisible(side < shown)
            layout.setDirection(directions.TopToBottom if shown > 2 else directions.LeftToRight)
        self._label_controls()
        self.redraw()

    def _prepare_runs(self) -> None:
        state, scene = self.state, self.scene
        if self.display and scene and state.renderer:
            (pair, performances), renderer = self.display, state.renderer

            def prepared(factor: int) -> list[DrawnRun]:
                runs = [scene.drawn(run, factor, pair.scenario) for run in performances]
                renderer.prepare(runs, pair.scenario)
                return runs

            runs = prepared(1)
            factor = self._chosen_magnification or magnification(runs, renderer.extent)
            state.magnification = factor
            state.runs = dict(enumerate(runs if factor == 1 else prepared(factor)))
        self._label_controls()
        self.redraw()

    def _seek(self, time: float) -> None:
        self.playback.scrub(time)
        self._label_controls()
        self.sought.emit(self.playback.time)

    def _on_time(self, time: float) -> None:
        self.state.time = self.timeline.time = time
        self._clock.setText(f"{time:.1f} s")
        self.timeline.update()
        for plot in self.plots:
            plot.move_cursor(time)
        self.redraw()

    def _label_controls(self) -> None:
        speed, times = self.playback.speed, self.state.magnification
        self._play.setText("Freeze\tSpace" if self.playback.playing else "Play\tSpace")
        self._speed.setText("Slow\tL" if speed == 1 else f"Speed x{speed:g}\tL")
        self._speed.setChecked(speed != 1)
        self._overlay.setChecked(self._overlaid)
        self._magnify.setText("Magnify\tM" if times == 1 else f"Error x{times}\tM")
        self._magnify.setChecked(times > 1)
