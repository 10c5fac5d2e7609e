"""What a few runs of the start show of a function or a command. A study does this once."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import TypeVar

import numpy as np

from hpl_ros.common.schema import Schema
from hpl_ros.errors import InvalidInput
from hpl_ros.parameters.columns import signals_of
from hpl_ros.parameters.function_trial import FunctionTrial
from hpl_ros.parameters.pool import Executor, start_failure
from hpl_ros.parameters.process import TrialFailure
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance

log = logging.getLogger(__name__)

QUICK = 0.002  # seconds; a function that takes no longer is its own preview
TIMED_RUNS = 10  # the quickest counts, since the machine may be busy
WORTH_TIMING = 0.05  # seconds
SAME_WITHIN = 1e-3  # other machines and libraries round differently
WORTH_MENTIONING = 3.0  # seconds
NEIGHBOUR_STEP = 0.05  # share of each range

T = TypeVar("T")


class Survey(Schema):
    """What the runs showed.

    Attributes:
        seconds: how long one run takes.
        repeatable: whether a seed decides the run.
        independent: whether it still does beside a run of other values. Two simulators that share
            topics or files would not.
        fingerprint: the RMS of each column of the start's run.
    """

    seconds: float
    repeatable: bool
    independent: bool
    fingerprint: list[float]


def with_found_signals(task: ParameterTask, timeout: float) -> ParameterTask:
    """Return the task with its function's signals, if it names none itself."""
    if task.signals.state:
        return task
    function, start = FunctionTrial(task, timeout), task.space.values(task.space.start).values
    try:
        result = _of_the_start(lambda: function.call(start, 0))
    finally:
        function.stop()
    try:
        return task.with_signals(signals_of(result))
    except InvalidInput as error:
        raise InvalidInput(f"{task.name}, with the signals of its function: {error}") from None


def survey(task: ParameterTask, make: Callable[[], Executor]) -> tuple[Survey, Performance]:
    """Perform the start two or three times, and return what that shows, with its performance."""
    space, executor, other = task.space, make(), make()
    start = space.values(space.start).values
    inwards = np.where(space.bounds[1] > -space.bounds[0], NEIGHBOUR_STEP, -NEIGHBOUR_STEP)
    with ThreadPoolExecutor(1) as thread, ExitStack() as running:
        running.callback(executor.stop)
        running.callback(other.stop)
        first, seconds = _of_the_start(lambda: executor.perform(start, 0)), [executor.seconds]
        if executor.seconds > WORTH_MENTIONING:
            log.warning("The start ran for %.0f s. It runs again, to see if it repeats.", *seconds)

        def repeats() -> bool:
            with suppress(TrialFailure):
                run = executor.perform(start, 0)
                seconds.append(executor.seconds)
                return np.array_equal(run.table(), first.table())
            return False

        repeatable = independent = repeats()
        while repeatable and QUICK < min(seconds) < WORTH_TIMING and len(seconds) < TIMED_RUNS:
            repeatable = independent = repeats()
        if repeatable and min(seconds) > QUICK and not (task.trial and task.trial.workers):
            beside = thread.submit(other.perform, space.values(inwards).values, 1)
            independent = repeats() and not beside.exception()
    found = Survey(
        seconds=min(seconds),
        repeatable=repeatable,
        independent=independent,
        fingerprint=_fingerprint(first),
    )
    return found, first


def has_changed(task: ParameterTask, executor: Executor, found: Survey) -> bool:
    """Perform the start of a repeatable trial again, and tell whether it now differs."""
    start = task.space.values(task.space.start).values
    try:
        now = _fingerprint(_of_the_start(lambda: executor.perform(start, 0)))
    finally:
        executor.stop()
    return not same_fingerprint(now, found.fingerprint)


def same_fingerprint(one: list[float], other: list[float]) -> bool:
    return len(one) == len(other) and np.allclose(one, other, rtol=SAME_WITHIN)


def _fingerprint(run: Performance) -> list[float]:
    return list(np.sqrt(np.mean(run.table() ** 2, axis=0)).tolist())


def _of_the_start(run: Callable[[], T]) -> T:
    with suppress(TrialFailure):
        return run()
    try:
        return run()
    except TrialFailure as failure:
        raise start_failure(failure) from None
