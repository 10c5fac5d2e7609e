"""How the study is going, and the operator's own answers."""

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import QListWidget, QListWidgetItem, QProgressBar, QSizePolicy, QWidget

from hpl_ros.judging import status_text
from hpl_ros.judging.session import Session, answer_words
from hpl_ros.panel.widgets.theme import FAINT, SIDES, Button, boxed, column, label
from hpl_ros.study.messages import ListedAnswer
from hpl_ros.study.status import spent

COLOURS = dict(zip("abcd", SIDES, strict=True))


class Sidebar(QWidget):
    """Click an answer to look at its pair again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listed: list[ListedAnswer] = []
        self._count, self._bar = label(), QProgressBar()
        self._bar.setTextVisible(False)
        self._outlook = label(style="faint", wrap=True)
        self._enough = label("Little is left to gain. You can finish now.", "alert", wrap=True)
        self.history = QListWidget()
        self.history.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.history.setWordWrap(True)
        self.history.setMinimumHeight(24)
        self.history.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.history.itemClicked.connect(self._on_click)
        self._best = Button("Best against start\tV", session.toggle_best)
        progress = column(
            self._count,
            self._bar,
            self._outlook,
            self._enough,
            self._best,
        )
        answers = column(label("YOUR ANSWERS", "heading"), self.history, stretch=(1,))
        cards = boxed(progress, "card", margin=10), boxed(answers, "card", margin=10)
        self.setLayout(column(*cards, stretch=(1,)))
        # It gives way to the bars that may appear above it.
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)

    def refresh(self) -> None:
        session, progress = self._session, self._session.study.progress
        status = progress.status if progress else {}
        done, budget = status.get("judgments", 0), status.get("budget", 1)
        self._count.setText(spent(status) if status else "No study yet")
        self._bar.setMaximum(budget)
        self._bar.setValue(min(done, budget))
        # What the operator seems to want describes the winner.
        outlook = None if session.closing else progress
        self._outlook.setText("\n".join(status_text.outlook(outlook) if outlook else []))
        self._outlook.setVisible(bool(self._outlook.text()))
        self._enough.setVisible(bool(outlook and status_text.may_finish(outlook)))
        self._best.setEnabled(not session.closing)
        if (answers := session.study.answers[::-1]) != self._listed:
            self._listed = answers
            self.history.clear()
            for answer in answers:
                item = QListWidgetItem(f"{answer.number}.  {answer_words(answer)}", self.history)
                item.setForeground(QColor(COLOURS.get(answer.answer, FAINT)))
        pairs = [answer.pair for answer in answers]
        chosen = pairs.index(session.reviewing) if session.reviewing in pairs else -1
        if chosen != self.history.currentRow():
            self.history.setCurrentRow(chosen)

    def _on_click(self, item: QListWidgetItem) -> None:
        self._session.review(self._listed[self.history.row(item)].pair)
