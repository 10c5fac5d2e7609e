import pytest
from PyQt5.QtCore import Qt

from hpl_ros.common.files import shipped
from hpl_ros.errors import InvalidInput
from hpl_ros.judging.scenes import make_scene
from hpl_ros.judging.session import Session
from hpl_ros.panel.window import Window
from hpl_ros.starters.resolve import resolve
from hpl_ros.study.headless import pairs
from hpl_ros.study.resume import open_study
from hpl_ros.study.service import StudyService

SPRING = """
robot: {a: [[0, 1], [-1, 0]], b: [[0], [1]], joints: ["<b>mass"], rate: 25}
manoeuvre: {duration: 2, moves: [{at: 0.2, to: 0.5}], pushes: [{at: 1, effort: 1}]}
gains: {tolerances: {position: 0.2, effort: 2}, delay_margin: 0}
"""


class Harness:
    """A real study and its service, with a list for a network and a clock that is moved by hand."""

    def __init__(self, study):
        self.study, self.service = study, StudyService(study)
        self.now, self.sessions, self.outbox, self._sent = 0.0, [], [], 0

    def join(self, operator):
        self.sessions.append(Session(operator, self._send, lambda: self.now))
        self.deliver()
        return self.sessions[-1]

    def deliver(self):
        """Let the study take all that was sent, and tell every session where it stands."""
        while True:
            review = self._handle(self.outbox.pop(0)) if self.outbox else None
            pair = (
                None
                if self.service.paused
                else next(pairs(self.study, self.study.problem.runner), None)
            )
            for session in self.sessions:
                if review:
                    session.on_review(review)
                if pair:
                    session.on_pair(self.service.display(pair))
                session.on_progress(self.service.progress())
            if not self.outbox:
                return

    def watch(self, session):
        session.on_painted()
        self.now += 1

    def answer(self, session, *answers):
        for answer in answers:
            self.watch(session)
            session.answer(answer)
            self.deliver()

    @property
    def judgments(self):
        return [(j.pair.number, j.operator, j.meant.answer) for j in self.study.history.judgments]

    def _send(self, record):
        self._sent += 1
        self.outbox.append(record.copy(update={"id": str(self._sent)}))
        return str(self._sent)

    def _handle(self, record):
        # The service limits the rate of edits by the real clock, which these tests outrun.
        self.service._edits.clear()
        try:
            return self.service.take(record)
        except InvalidInput as error:
            pytest.fail(f"The study refused {record}: {error}")


@pytest.fixture
def robot():
    """Tests that need the pendulum override this."""
    return "spring"


@pytest.fixture
def harness(tmp_path, robot):
    pendulum = (shipped("config") / "pendulum.yaml").read_text()
    pendulum = pendulum.replace("../urdf", str(shipped("urdf"))).replace("rate: 240", "rate: 60")
    task = tmp_path / "task.yaml"
    task.write_text(SPRING if robot == "spring" else pendulum)
    given = {"task": str(task), "learner": "gaussian", "study": str(tmp_path / "<b>study")}
    with open_study(*resolve(given | {"judgments": 8})) as study:
        yield Harness(study)


@pytest.fixture
def window(qtbot, harness):
    window = Window(harness.join("<b>ada"), "/hpl")
    qtbot.addWidget(window)
    window.set_scene(make_scene(harness.study.problem.task.record()))
    window.show()
    window.refresh()
    window.pair_view.playback.play(False)
    return window


@pytest.fixture
def press(qtbot, window, harness):
    """Watch for a second and press a key, for each key."""

    def press_(*keys, modifier=Qt.NoModifier):
        for key in keys:
            window.grab()
            harness.now += 1
            qtbot.keyClick(window.focusWidget() or window, key, modifier)
            harness.deliver()
            window.refresh()

    return press_
