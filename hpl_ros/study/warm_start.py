"""Carrying what one study learnt into a new one, which then needs the old one no more."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import StudyError
from hpl_ros.problem import Problem
from hpl_ros.study.archive import Archive
from hpl_ros.study.reliability import WeightedAnswer
from hpl_ros.study.storage.events import Candidate, Inherited
from hpl_ros.study.store import StudyStore


def inherit(store: StudyStore, folder: Path) -> None:
    """Copy an earlier study's answers, as it weighed them, and its aborts."""
    with Archive.read(folder) as earlier:
        carry = vector_map(earlier, store.problem)
        for item in earlier.reliability.evidence:
            if isinstance(item, WeightedAnswer):
                item = Inherited(
                    (item.pair.a.x, item.pair.b.x), item.answer, item.accuracy, item.pair.a.scenario
                )
            if isinstance(item, Inherited):
                store.write(replace(item, vectors=tuple(map(carry, item.vectors))))
            elif isinstance(item, Candidate) and item.aborted:
                # Under a key of its own, so that it never stands in for a new performance.
                abort = replace(item, x=carry(item.x), key=f"earlier {item.key}")
                store.journal.store(abort.key, earlier.recall(item), kept=True)
                store.write(Inherited(candidates=(abort,)))


def vector_map(earlier: Archive, problem: Problem) -> Callable[[Vector], Vector]:
    """Return what turns an earlier vector into this problem's for the same parameters."""
    if carry := problem.carry(earlier.problem):
        return carry
    record = earlier.history.header.problem
    raise StudyError(
        f"from:={earlier.journal.folder} tuned '{record['task']['name']}' in the "
        f"{record['space']} space. A warm start needs the same robot, starting gains and space."
    )
