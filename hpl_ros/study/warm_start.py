"""Carrying what one study learnt into a new one, which then needs the old one no more."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import StudyError
from hpl_ros.performance import Performance
from hpl_ros.problem import Problem
from hpl_ros.study.archive import Archive
from hpl_ros.study.reliability import WeightedAnswer
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.events import Candidate, Inherited
from hpl_ros.study.store import StudyStore
from hpl_ros.trial import Trial

MOST_PORTABLE_ANSWERS = 100  # the latest


def inherit(store: StudyStore, settings: Settings) -> None:
    """Copy an earlier study's answers, as it weighed them, and any aborts that count here.

    Candidates carry over if they mean the same here. Answers about another motion carry over as
    answers about its metrics.
    """
    with Archive.read(Path(str(settings.earlier))) as earlier:
        carry, evidence = vector_map(earlier, store.problem, settings), earlier.reliability.evidence
        same_aborts, metrics = carry and store.problem.shares_aborts(earlier.problem), {}
        if _learns_tastes(store.problem, settings) and not (carry and _same_motion(earlier, store)):
            answers = [item for item in evidence if isinstance(item, WeightedAnswer | Inherited)]
            metrics = _portable_metrics(earlier, answers[-MOST_PORTABLE_ANSWERS:])
        for item in evidence:
            if isinstance(item, WeightedAnswer | Inherited):
                answer = _as_inherited(item)
                vectors = tuple(map(carry, answer.vectors)) if carry else ()
                answer = replace(answer, vectors=vectors, metrics=metrics.get(item, answer.metrics))
                if answer.vectors or answer.metrics:
                    store.write(answer)
            elif carry and same_aborts and isinstance(item, Candidate) and item.aborted:
                # Under a key of its own, so that it never stands in for a new performance.
                abort = replace(item, x=carry(item.x), key=f"earlier {item.key}")
                store.journal.store(abort.key, earlier.recall(item), kept=True)
                store.write(Inherited(candidates=(abort,)))


def vector_map(
    earlier: Archive, problem: Problem, settings: Settings
) -> Callable[[Vector], Vector] | None:
    """Return what turns an earlier vector into this problem's for the same parameters, if any.

    Raises:
        StudyError: there is none, and the learner cannot take over a taste instead.
    """
    same_kind = earlier.history.header.problem["kind"] == problem.record()["kind"]
    carry = problem.carry(earlier.problem) if same_kind else None
    if not (carry or _learns_tastes(problem, settings)):
        raise StudyError(
            f"from:={earlier.journal.folder} tuned another robot, start or space. Only a taste "
            "can carry over from it, so add learner:=taste."
        )
    return carry


def _learns_tastes(problem: Problem, settings: Settings) -> bool:
    return settings.learner_for(len(problem.start)) == "taste"


def _same_motion(earlier: Archive, store: StudyStore) -> bool:
    """Return whether the new study can predict the performances that the earlier one showed."""
    simulate, start = store.problem.simulator, earlier.history.start
    if simulate is None or start is None:
        return False
    now = simulate(Trial(store.problem.parameters(store.problem.start), 0))
    then = earlier.recall(start)
    return now.reference.shape == then.reference.shape and np.allclose(
        now.reference, then.reference
    )


def _as_inherited(item: WeightedAnswer | Inherited) -> Inherited:
    if isinstance(item, Inherited):
        return item
    vectors = tuple(side.x for side in item.pair.candidates)
    answer = Inherited(vectors, item.answer, item.accuracy, item.pair.a.scenario)
    return replace(answer, worst=item.feedback.worst, sides=len(vectors))


def _portable_metrics(
    earlier: Archive, answers: list[WeightedAnswer | Inherited]
) -> dict[WeightedAnswer | Inherited, dict[str, list[float]]]:
    """Return the metrics of each answer's sides, as ratios to those of the earlier start."""
    # Imported here, since SciPy takes longer to load than most commands take to run.
    from hpl_ros.learners.taste.features import Features

    shown = {item: _performances(earlier, item) for item in answers if item.answer != "skip"}
    shown = {item: runs for item, runs in shown.items() if not any(r.aborted for r in runs)}
    start = earlier.history.start
    if start is None or start.aborted:
        return {}
    features = Features([earlier.recall(start), *(run for runs in shown.values() for run in runs)])
    return {item: features.portable(runs) for item, runs in shown.items() if runs}


def _performances(earlier: Archive, item: WeightedAnswer | Inherited) -> list[Performance]:
    """Return what an answer was about, unless it has its metrics already."""
    if isinstance(item, WeightedAnswer):
        return list(earlier.performances(item.pair))
    problem = earlier.problem
    if item.metrics or problem.simulator is None:
        return []
    return [problem.simulator(Trial(problem.parameters(x), 0)) for x in item.vectors]
