"""The operator's window."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtCore import Qt, QTimer, pyqtSignal
from PyQt5.QtGui import QCloseEvent, QKeyEvent
from PyQt5.QtWidgets import QLineEdit, QSizePolicy, QTextBrowser, QWidget

from hpl_ros.feedback import SIDES, Answer
from hpl_ros.judging import status_text
from hpl_ros.judging.scene import Scene
from hpl_ros.judging.session import ANSWERS, EXTRA_JUDGMENTS, Session
from hpl_ros.panel import bindings, info_pages
from hpl_ros.panel.hint_card import HintCard
from hpl_ros.panel.input import Action, Controls
from hpl_ros.panel.pair_view import PairView
from hpl_ros.panel.sidebar import Sidebar
from hpl_ros.panel.widgets.theme import STYLE, Button, boxed, column, label, row
from hpl_ros.study.messages import BEST, LONGEST_NOTE

SIZE = (1320, 690)
REFRESH_MILLISECONDS = 100
SIDE_WIDTH = 276  # pixels, as are the next two
PAGE_WIDTH = 430
WIDE_PAGE_WIDTH = 600
ANSWER_KEYS: dict[Answer, str] = {"tie": "T", "both_bad": "N", "skip": "S"}
SWAP_QUESTION = (
    "A quick check: on a few questions you chose the side that is worse by every measure. "
    "Might you have had A and B the other way round? Your answers are set aside until you say."
)


class Window(QWidget):
    """Shows a session. To add to it, use `add_bar`, `controls.actions` and `pair_view`.

    Attributes:
        needed: what the operator must do before the study can prepare a question, if anything.
    """

    _posted = pyqtSignal(object)

    def __init__(self, session: Session, namespace: str) -> None:
        super().__init__()
        self.session, self._namespace = session, namespace
        self.pair_view, self.sidebar = PairView(), Sidebar(session)
        self.hints = HintCard(session, self.pair_view)
        self.controls = Controls(partial(bindings.steer, self.pair_view))
        self.controls.actions += [
            *bindings.judging(session),
            *self.hints.key_actions(),
            Action("Write a note", "W", "", self._open_note),
            Action(
                "Gains or parameters, and metrics",
                "G",
                "LB+X",
                partial(self._toggle_page, "numbers"),
            ),
            Action("These keys", "H F1 ?", "LB+RS", partial(self._toggle_page, "keys")),
            Action("Scroll this page", "PgDown", "LB+LS", self._scroll_page),
            *bindings.watching(self.pair_view),
            Action("Close; nothing is lost", "Ctrl+Q Ctrl+W", "", self.close),
        ]
        self.needed, self._page = "", ""
        self._written: str | None = None
        self._warned = False
        self._build()
        self._posted.connect(self._run)
        self.pair_view.views[0].painted.connect(self._on_painted)
        for plot in self.pair_view.plots:
            plot.limited.connect(session.limit)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MILLISECONDS)
        self.refresh()

    def post(self, act: Callable[[], object]) -> None:
        """Do something in the window's thread, from any thread."""
        self._posted.emit(act)

    def add_bar(self, bar: QWidget) -> None:
        """Put a widget across the window, above the views."""
        self._bars.addWidget(bar)

    def set_scene(self, scene: Scene) -> None:
        self.setWindowTitle(f"hpl: {scene.name}, judged by {self.session.study.operator}")
        self.pair_view.set_scene(scene)
        self.hints.set_scene(scene)
        self._numbers.setText(f"{scene.tuned.capitalize()}\tG")
        if scene.notice:
            self.session.say(scene.notice)

    def refresh(self) -> None:
        """Make every widget agree with the session."""
        session, pair_view = self.session, self.pair_view
        session.update()
        shown = session.shown
        if not (shown and pair_view.scene and all(map(pair_view.scene.fits, shown.runs))):
            needed = (
                self.needed if session.study.state == "preparing" and not session.reviewing else ""
            )
            pair_view.dim(needed or status_text.waiting_for(session, self._namespace))
        elif shown is not pair_view.display:
            pair_view.present(shown)
            # Each pair starts blind.
            self._page = self._page.replace("numbers", "")
        finished = session.study.state == "finished" and session.reviewing == BEST
        for part, text in zip(
            (self.title, self.subtitle), status_text.headline(session), strict=True
        ):
            part.setText(text)
        self.status.setText(session.notice or status_text.advice(session))
        self.provenance.setText(status_text.provenance(session))
        self.warning.setText(status_text.warning(session))
        self.warning.setVisible(bool(self.warning.text()))
        self.question.setVisible(session.study.questioned)
        for part in (self._choosing, self._not_choosing, self._pause, self._finish):
            part.setVisible(not finished)
        self._ending.setVisible(finished)
        self.hints.setVisible(not finished and self._page != "keys")
        self._label_answers()
        limits = session.study.progress.limits if session.study.progress else []
        for plot in pair_view.plots:
            plot.show_limits(limits, may_change=bool(session.study.progress))
        self._pause.setText("Resume\tP" if session.study.state == "paused" else "Pause\tP")
        for control in (self._pause, self._finish):
            control.setEnabled(session.study.running)
        self._write_page(self._page or ("result" if finished else ""))
        self.sidebar.refresh()
        self.hints.refresh()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if not event:
            return
        if not self.note.isVisible():
            self.controls.on_key(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.send_note()
        self.refresh()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.send_note()
        if event and self.session.study.silence and self.session.study.unsaved and not self._warned:
            self._warned = True
            self.session.say(
                "Your last answers have not reached the study. Close again to lose them."
            )
            event.ignore()

    def send_note(self) -> None:
        self.session.note(self.note.text())
        self.note.clear()
        self.note.hide()
        self.setFocus()

    def _build(self) -> None:
        session = self.session
        self.title, self.subtitle = label(style="title"), label(style="alert")
        self.status, self.warning = label(style="faint"), label(style="alert")
        for long in (self.subtitle, self.status, self.warning):
            long.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            # An empty label is a little lower than a full one, which would nudge the views.
            long.setFixedHeight(18)
        self._pause = self._button("", session.toggle_pause)
        self._finish = self._button("Finish\tF", session.finish)
        self._numbers = self._button("Gains\tG", partial(self._toggle_page, "numbers"))
        header = row(
            self.title,
            self.subtitle,
            self._button("Undo\tU", session.undo),
            self._button("Note\tW", self._open_note),
            self._numbers,
            self._pause,
            self._finish,
            self._button("Keys\tH", partial(self._toggle_page, "keys")),
            stretch=(1,),
        )
        replies = (
            self._button("Yes, swap them\tY", partial(session.reply, True)),
            self._button("No, I meant them\tI", partial(session.reply, False)),
        )
        asking = row(label(SWAP_QUESTION, wrap=True), *replies, stretch=(0,))
        self.question = boxed(asking, "question", margin=8)
        self.note = QLineEdit()
        self.note.setMaxLength(LONGEST_NOTE)
        self.note.setPlaceholderText("A note for the study's record. Enter saves it.")
        self.note.hide()
        self.page = QTextBrowser()
        self.page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._bars = column(self.question, self.note)

        chosen: dict[Answer, Button] = {
            side: self._button("", partial(session.answer, side), side) for side in SIDES
        }
        others = {
            answer: self._button(
                f"{ANSWERS[answer]}\t{key}", partial(session.answer, answer), "answer"
            )
            for answer, key in ANSWER_KEYS.items()
        }
        self.answers = chosen | others
        self._choosing = boxed(row(*chosen.values(), stretch=(0, 1, 2, 3)))
        self._not_choosing = boxed(row(*others.values(), spacing=5))
        more = self._button(f"Judge {EXTRA_JUDGMENTS} more\tE", session.extend, "answer")
        close = self._button("Close\tCtrl+Q", self.close, "answer")
        earlier = self._button("My answers\t↑", partial(session.browse, -1), "answer")
        self._ending = boxed(row(more, earlier, close, stretch=(0, 1, 2)))
        watching = column(self.pair_view, self._choosing, self._ending, stretch=(0,))
        beside = column(self.sidebar, self.page, self.hints, self._not_choosing, stretch=(0, 1))
        self._beside, self.provenance = boxed(beside), label(style="faint")
        middle = row(watching, self._beside, stretch=(0,))
        footer = row(self.warning, self.status, self.provenance, stretch=(0, 1))
        layout = column(header, self._bars, middle, footer, stretch=(2,))
        layout.setContentsMargins(12, 10, 12, 6)
        self.setLayout(layout)
        self.setObjectName("window")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(STYLE)
        self.setWindowTitle("hpl")
        self.resize(*SIZE)

    def _label_answers(self) -> None:
        sides, much = self.pair_view.sides, self.session.hints.strength
        for place, side in enumerate(SIDES):
            name = side.upper()
            verdict = "much better" if much else "best" if sides > 2 else "better"
            key = name if sides > 2 else "←→"[place % 2]
            self.answers[side].setText(f"{name} is {verdict}\t{key}")
            self.answers[side].setVisible(place < sides)
        for answer in self.answers.values():
            answer.setEnabled(self.session.can_answer)

    def _button(self, text: str, act: Callable[[], object], style: str = "") -> Button:
        return Button(text, partial(self._run, act), style)

    def _run(self, act: Callable[[], object]) -> None:
        act()
        self.refresh()

    def _on_painted(self) -> None:
        if self.pair_view.display is self.session.shown:
            self.session.on_painted()

    def _open_note(self) -> None:
        self.note.show()
        self.note.setFocus()

    def _toggle_page(self, page: str) -> None:
        self._page = "" if page == self._page else page

    def _scroll_page(self) -> None:
        if bar := self.page.verticalScrollBar():
            bar.setValue(bar.value() + bar.pageStep() if bar.value() < bar.maximum() else 0)

    def _write_page(self, page: str) -> None:
        pair_view, progress, text = self.pair_view, self.session.study.progress, ""
        if page == "keys":
            text = info_pages.keys(self.controls.actions)
        elif page == "numbers" and pair_view.display and pair_view.scene:
            pair, runs = pair_view.display
            names, blind = pair_view.state.names, self.session.closing
            text = info_pages.numbers(pair, names, runs, pair_view.scene, blind)
        elif page == "result" and progress and pair_view.scene:
            text = info_pages.result(progress.status, pair_view.scene)
        if text != self._written:
            self._written = text
            self.page.setHtml(text)
            wide = page == "keys" or (pair_view.scene and len(pair_view.scene.signals.effort) > 4)
            width = min(WIDE_PAGE_WIDTH if wide else PAGE_WIDTH, self.width() // 2)
            self._beside.setFixedWidth(width if text else SIDE_WIDTH)
            self.sidebar.setVisible(not text)
            self.page.setVisible(bool(text))
