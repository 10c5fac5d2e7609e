"""Driving a study in one process, with no ROS. `hpl tune` and `hpl bench` both run this loop."""

from collections.abc import Iterator
from time import monotonic

from hpl_ros.judges.oracle import Oracle
from hpl_ros.performance import Performance
from hpl_ros.problem import ParallelRunner, Runner
from hpl_ros.study.storage.events import ShownPair
from hpl_ros.study.study import Study

SAVE_EVERY = 0.5  # seconds; an oracle's answers can be had again, so they are saved in batches


def pairs(study: Study, runner: Runner) -> Iterator[ShownPair]:
    """Perform whatever the study needs, and yield each pair until it is judged."""

    saved = monotonic()
    while True:
        while trial := study.advance():
            if isinstance(runner, ParallelRunner):
                runner.prepare([trial, *study.upcoming()])
            study.store.performed(trial, runner(trial))
        if study.pair is None or monotonic() > saved + SAVE_EVERY:
            study.save()
            saved = monotonic()
        if study.pair is None:
            return
        yield study.pair


def start_performance(study: Study, runner: Runner) -> Performance:
    """Return the performance of the start, running a new study as far as its first pair."""
    next(pairs(study, runner), None)
    assert study.history.start is not None
    return study.store.recall(study.history.start)


def tune(study: Study, runner: Runner, oracle: Oracle) -> Iterator[int]:
    """Run a study to its end, yielding the count after each judgment."""
    for pair in pairs(study, runner):
        feedback = oracle.feedback(pair.number, *study.store.performances(pair))
        study.store.judge(pair, feedback, study.settings.judge_name, simulated=True)
        yield study.history.timeline.count
