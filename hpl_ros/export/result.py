"""The performances by which a study's result is shown: the start's, and the best's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.export.anonymise import Anonymiser
from hpl_ros.performance import Performance
from hpl_ros.robot.problem import robot_problem
from hpl_ros.robot.runner import simulate_trial
from hpl_ros.robot.spaces import Space
from hpl_ros.robot.task import Task
from hpl_ros.study.archive import Archive
from hpl_ros.study.storage.events import Candidate
from hpl_ros.trial import Trial

UNFINISHED = "The study is unfinished: this is its best controller so far, and it is unchecked."
LOSER = "loser"
LOSER_VERDICT = (
    "This controller is NOT the study's result. It LOST the blind closing check, and was dropped."
)


def kind_of(archive: Archive) -> str:
    """Return the key of a study's problem in `KINDS`."""
    return str(archive.history.header.problem["kind"])


def space_of(archive: Archive) -> Space:
    return robot_problem(archive.problem).space


def task_of(archive: Archive) -> Task:
    """Return the task of a study that is known to be a robot's."""
    return space_of(archive).task


@dataclass(frozen=True, eq=False)
class EvaluatedController:
    """A controller on the tuning manoeuvre.

    Attributes:
        x: the learner's vector.
        recorded: the study's own performance of it, or None if it has not been performed.
    """

    archive: Archive
    name: str
    x: Vector
    trial: Trial[Any]
    recorded: Candidate | None

    @cached_property
    def performance(self) -> Performance:
        """Its recording; or else a simulation; or with no model, the nearest recording."""
        if self.recorded:
            return self.archive.recall(self.recorded)
        if self.archive.problem.simulator:
            return simulate_trial(task_of(self.archive), self.trial)
        if nearest := self.archive.nearest_performed(self.x):
            return self.archive.recall(nearest)
        raise InvalidInput("This study has performed nothing yet. Run it first.")


def start_and_best(archive: Archive) -> tuple[EvaluatedController, EvaluatedController]:
    """Return both as recorded or, if the best has not been performed, both in simulation.

    A recording of a real robot beside a simulation would compare the robots, not the gains.
    """
    history, first = archive.history, archive.history.header.start
    if not np.any(archive.best["x"]):
        name, performed = "start, kept", history.start
    elif history.baseline and np.array_equal(history.baseline.x, archive.best["x"]):
        name, performed = "baseline", history.baseline
    else:
        name, performed = "winner", history.ending.winner
        if not (performed or archive.problem.simulator):
            performed = archive.nearest_performed(np.array(archive.best["x"]))
    sides = []
    for role, stored, candidate in (
        ("start", first["parameters"] | {"x": first["x"]}, history.start),
        (name if history.ending.result else "best so far", archive.best, performed),
    ):
        trial = Trial(archive.problem.from_plain(stored), candidate.seed if candidate else 0)
        recorded = candidate if candidate and np.array_equal(candidate.x, stored["x"]) else None
        sides.append(EvaluatedController(archive, role, np.array(stored["x"]), trial, recorded))
    start, best = sides
    if not best.recorded and history.settings["robot"] != "sim" and archive.problem.simulator:
        start = EvaluatedController(archive, start.name, start.x, start.trial, None)
    return start, best


def baseline_of(archive: Archive, recorded: bool = True) -> EvaluatedController | None:
    """Return the controller that took the start's place, if the start missed a requirement."""
    baseline = archive.history.baseline
    if baseline is None or not baseline.x.any():
        return None
    trial = Trial(archive.parameters(baseline), baseline.seed)
    return EvaluatedController(
        archive, "baseline", baseline.x, trial, baseline if recorded else None
    )


def loser_of(archive: Archive) -> EvaluatedController:
    """Return the winner that lost the closing check, and was dropped.

    Raises:
        InvalidInput: the study dropped none.
    """
    result, winner = archive.history.ending.result, archive.history.ending.winner
    if not (result and result.loser and winner):
        raise InvalidInput(
            "This study has dropped no winner, so it has no loser to export. Leave out --loser."
        )
    trial = Trial(archive.problem.from_plain(result.loser["parameters"]), winner.seed)
    return EvaluatedController(archive, LOSER, winner.x, trial, winner)


def verdict(archive: Archive) -> str:
    """Return what is known of the best gains, in a sentence or two."""
    result = archive.history.ending.result
    return Anonymiser(archive).message(result.verdict) if result else UNFINISHED


def closing_performances(archive: Archive) -> dict[str, Performance]:
    """Return the two sides of the closing pair, if there is one.

    The first is named `start` or `baseline`, and the second `best` or, if it was dropped, `loser`.
    """
    pair = archive.history.ending.closing.pair if archive.history.ending.closing else None
    if pair is None:
        return {}
    runs, result = archive.performances(pair), archive.history.ending.result
    winner, rival = runs if pair.first == "a" else runs[::-1]
    return {
        "baseline" if baseline_of(archive) else "start": rival,
        LOSER if result and result.loser else "best": winner,
    }
