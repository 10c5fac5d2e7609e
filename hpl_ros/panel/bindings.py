"""Which key and which gamepad button does what. Esc, R and X are kept for a live robot."""

from functools import partial

from hpl_ros.judging.session import ANSWERS, EXTRA_JUDGMENTS, Session
from hpl_ros.panel.input import Action
from hpl_ros.panel.pair_view import PairView

SCRUB_SECONDS = 0.05
ORBIT_RADIANS = 0.1
ZOOM = 1.15


def judging(session: Session) -> list[Action]:
    bound = [("A", "A"), ("B", "B"), ("C", "LT"), ("D", "RT")]
    bound += [("T", "X"), ("N", "Y"), ("S", "RB")]
    return [
        Action("Of two, the left is better", "Left", "", partial(session.answer_by_arrow, "a")),
        Action("Of two, the right is better", "Right", "", partial(session.answer_by_arrow, "b")),
        *(
            Action(text, keys, pad, partial(session.answer, answer))
            for (answer, text), (keys, pad) in zip(ANSWERS.items(), bound, strict=True)
        ),
        Action("Undo", "U Backspace Ctrl+Z", "Back", session.undo),
        Action("An earlier answer", "Up", "Up", partial(session.browse, -1)),
        Action("A later answer", "Down", "Down", partial(session.browse, 1)),
        Action("Back to the open question", "Return Enter", "LB+Down", session.catch_up),
        Action("Best so far against the start", "V", "LB+Y", session.toggle_best),
        Action("Pause or resume the study", "P", "Start", session.toggle_pause),
        Action("Finish now (twice)", "F", "LB+Start", session.finish),
        Action(f"Judge {EXTRA_JUDGMENTS} more, once finished", "E", "LB+Back", session.extend),
        Action("If asked: I had A and B swapped", "Y", "LB+A", partial(session.reply, True)),
        Action("If asked: I meant my answers", "I", "LB+B", partial(session.reply, False)),
    ]


def watching(pair_view: PairView) -> list[Action]:
    held = partial(Action, pad="", repeats=True)
    turn = ORBIT_RADIANS
    return [
        Action("Play or freeze", "Space", "LS", pair_view.toggle_play),
        Action("Play from the start", "Home", "", pair_view.replay),
        held("Step back", ",", run=partial(pair_view.step, -SCRUB_SECONDS)),
        held("Step on", ".", run=partial(pair_view.step, SCRUB_SECONDS)),
        Action("Slow motion", "L", "LB+RB", pair_view.next_speed),
        Action("Overlay the sides", "O", "Left", pair_view.toggle_overlay),
        Action("Magnify the error", "M", "Right", pair_view.next_magnification),
        Action("Next position to plot", "1", "LB+Left", pair_view.plots[0].next_signal),
        Action("Next error to plot", "2", "LB+Up", pair_view.plots[1].next_signal),
        Action("Next effort to plot", "3", "LB+Right", pair_view.plots[2].next_signal),
        Action("Plot it all, or where the sides differ most", "Z", "", pair_view.toggle_close_up),
        held("Orbit left", "Shift+Left", run=partial(pair_view.orbit, -turn, 0)),
        held("Orbit right", "Shift+Right", run=partial(pair_view.orbit, turn, 0)),
        held("Orbit up", "Shift+Up", run=partial(pair_view.orbit, 0, turn)),
        held("Orbit down", "Shift+Down", run=partial(pair_view.orbit, 0, -turn)),
        held("Zoom in", "+ =", run=partial(pair_view.orbit, 0, 0, ZOOM)),
        held("Zoom out", "-", run=partial(pair_view.orbit, 0, 0, 1 / ZOOM)),
        Action("Reset the camera, zoom and magnification", "0", "RS", pair_view.reset_views),
    ]


def steer(
    pair_view: PairView, left: float, forward: float, turn_left: float, turn_up: float
) -> None:
    """The left stick scrubs and zooms, and the right one orbits. Left and up are positive."""
    if left:
        pair_view.step(-2 * left)
    pair_view.orbit(-2 * turn_left, 2 * turn_up, 3**forward)
