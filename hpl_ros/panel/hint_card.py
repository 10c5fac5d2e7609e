"""The optional hints, which are switched on before the answer and travel with it."""

from dataclasses import replace
from functools import partial

from PyQt5.QtWidgets import QWidget

from hpl_ros.feedback import HINT_KINDS, Hint, HintKind
from hpl_ros.judging.hints import PendingHints
from hpl_ros.judging.scene import Scene
from hpl_ros.judging.session import Session
from hpl_ros.panel.input import Action
from hpl_ros.panel.pair_view import PairView
from hpl_ros.panel.widgets.theme import Button, Menu, boxed, column, label, row

KEYS: dict[HintKind, str] = dict(zip(HINT_KINDS, "45678", strict=True))
INVITATION = "Before you answer: how could the one that you pick be better?"
REMINDER = "Now answer. With a tie or all bad, the hint is about all sides."
UNUSED = "This study's learner cannot use hints. They are only recorded."
MUCH = "Now pick the side that is much better than the rest."
CLOSING = "The closing pair takes no hints."
KIND_MISSING = "Choose one of the five hints too."


class HintCard(QWidget):
    def __init__(self, session: Session, pair_view: PairView) -> None:
        super().__init__()
        self._session, self._pair_view = session, pair_view
        self._names = [""]
        self.kinds = {
            kind: Button(f"{str(Hint(kind)).capitalize()}\t{key}", partial(self._toggle, kind))
            for kind, key in KEYS.items()
        }
        self.much = Button("Much better\t9", self._toggle_much)
        self.moment = Button("", self._toggle_moment)
        for toggle in (*self.kinds.values(), self.much, self.moment):
            toggle.setCheckable(True)
            toggle.clicked.connect(self.refresh)
        self.part = Menu("raised", key="J")
        self.part.activated.connect(self._choose_part)
        self._guide = label(style="faint", wrap=True)
        self._guide.setFixedHeight(34)
        faster, calmer, overshoot, effort, smoother = self.kinds.values()
        left = column(faster, overshoot, smoother, self.part, spacing=5)
        right = column(calmer, effort, self.much, self.moment, spacing=5)
        buttons = row(left, right, stretch=(0, 1), spacing=5)
        layout = column(label("HINT (OPTIONAL)", "heading"), self._guide, buttons, spacing=4)
        self.setLayout(column(boxed(layout, "card", margin=10)))
        pair_view.sought.connect(self._move_moment)

    def key_actions(self) -> list[Action]:
        change = self._session.change_hints
        return [
            *(
                Action(f"Hint: {Hint(kind)}", key, "", partial(self._toggle, kind))
                for kind, key in KEYS.items()
            ),
            Action("The next hint", "", "LB+LT", partial(change, PendingHints.with_next_kind)),
            Action("The one that I pick is much better", "9", "LB+RT", self._toggle_much),
            Action("The hint is about one joint or signal", "J", "", self._next_part),
            Action("The hint is about this moment", "K", "", self._toggle_moment),
        ]

    def set_scene(self, scene: Scene) -> None:
        outputs = [each for each in scene.signals.state if each.role == "output"]
        names = list(dict.fromkeys(each.name for each in (*outputs, *scene.signals.effort)))
        self._names = ["", *names]
        self.part.clear()
        self.part.addItems([f"Any {scene.part}", *names])

    def refresh(self) -> None:
        hints = self._session.hints
        self.setEnabled(self._session.can_hint)
        for kind, button in self.kinds.items():
            button.setChecked(kind in hints.kinds)
        self.much.setChecked(bool(hints.strength))
        self.moment.setChecked(hints.at is not None)
        self.moment.setText("Any time\tK" if hints.at is None else f"At {hints.at:.3g} s\tK")
        self.part.setCurrentIndex(self._part_index())
        self._guide.setText(self._guidance(hints))
        self._pair_view.mark_moment(hints.at)

    def _guidance(self, hints: PendingHints) -> str:
        if self._session.shown and self._session.shown.pair.closing_manoeuvre:
            return CLOSING
        if self._session.shown and not self._session.study.models_taste:
            return UNUSED
        if hints.kinds:
            return REMINDER
        if hints.signal or hints.at is not None:
            return KIND_MISSING
        return MUCH if hints.strength else INVITATION

    def _part_index(self) -> int:
        signal = self._session.hints.signal
        return self._names.index(signal) if signal in self._names else 0

    def _toggle(self, kind: HintKind) -> None:
        self._session.change_hints(lambda hints: hints.toggled(kind))

    def _toggle_much(self) -> None:
        self._session.change_hints(PendingHints.with_strength_toggled)

    def _choose_part(self, index: int) -> None:
        self._session.change_hints(lambda hints: replace(hints, signal=self._names[index]))

    def _next_part(self) -> None:
        self._choose_part((self._part_index() + 1) % len(self._names))

    def _toggle_moment(self) -> None:
        self._set_moment(self._pair_view.playback.time if self._session.hints.at is None else None)

    def _move_moment(self, time: float) -> None:
        if self._session.hints.at is not None:
            self._set_moment(time)

    def _set_moment(self, time: float | None) -> None:
        at = None if time is None else round(time, 2)
        self._session.change_hints(lambda hints: replace(hints, at=at))
