"""Performing a function's or a command's trials, several at a time."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from queue import LifoQueue
from typing import Protocol

from hpl_ros.errors import PluginError
from hpl_ros.parameters.process import TrialFailure
from hpl_ros.parameters.task import ParameterTask, ParameterTrial
from hpl_ros.performance import Performance

log = logging.getLogger(__name__)

MOST_DEFAULT_WORKERS = 4
STOP_PERIOD = 0.05  # seconds
# The folders of each absolute path in a message. An abort's reason goes into the report.
_FOLDERS = re.compile(r"""(?<![\w.)\]])(?:~\w*)?/+(?:[^\s/:'"][^/:'"\n]*/+)+""")


class Executor(Protocol):
    """Performs one trial at a time, in another process."""

    seconds: float

    def perform(self, values: dict[str, float], seed: int) -> Performance:
        """Raises TrialFailure after a crash or a hang."""

    def stop(self) -> None:
        """End any process that is running. Any thread may call this."""


def default_workers() -> int:
    return min(len(os.sched_getaffinity(0)), MOST_DEFAULT_WORKERS)


def start_failure(failure: TrialFailure) -> PluginError:
    return PluginError(f"The trial fails with the starting values: {failure.details}")


class TrialPool:
    """Implements `ParallelRunner`. Use it in a `with` block, whose end stops every process.

    A trial that fails is tried once more. If it fails again and the start still works, its
    performance is an abort. If the start fails too, the values are not to blame: that is an error.
    """

    def __init__(self, task: ParameterTask, executor: Callable[[], Executor], workers: int) -> None:
        self._task, self._threads = task, ThreadPoolExecutor(workers)
        self._executors = [executor() for _ in range(workers)]
        self._idle: LifoQueue[Executor] = LifoQueue()
        for each in self._executors:
            self._idle.put(each)
        self._begun: dict[str, Future[Performance]] = {}
        self._running: set[Future[Performance]] = set()
        self._closed = False

    def __enter__(self) -> "TrialPool":
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        # Again and again, since a thread may be just about to start a process.
        while True:
            unfinished = [each for each in self._running if not each.done()]
            for executor in self._executors:
                executor.stop()
            if not unfinished:
                return
            wait(unfinished, STOP_PERIOD)

    def __call__(self, trial: ParameterTrial) -> Performance:
        run = self.future(trial).result()
        del self._begun[trial.key]
        return run

    def prepare(self, trials: Sequence[ParameterTrial]) -> None:
        for key in self._begun.keys() - {trial.key for trial in trials}:
            self._begun.pop(key).cancel()
        for trial in trials:
            self.future(trial)

    def future(self, trial: ParameterTrial) -> Future[Performance]:
        """Begin a trial, unless it has been begun."""
        if trial.key not in self._begun:
            begun = self._begun[trial.key] = self._threads.submit(self._perform, trial)
            self._running = {begun, *(each for each in self._running if not each.done())}
        return self._begun[trial.key]

    def _perform(self, trial: ParameterTrial) -> Performance:
        executor, space = self._idle.get(), self._task.space
        values, start = trial.parameters.values, space.values(space.start).values
        try:
            result = self._twice(executor, values, trial.seed)
            if isinstance(result, Performance):
                return result
            control = result if values == start else self._twice(executor, start, trial.seed)
            if isinstance(control, TrialFailure):
                raise start_failure(control)
            reason = _FOLDERS.sub("", str(result))
            return self._task.aborted_run(f"the trial failed twice: {reason}")
        finally:
            self._idle.put(executor)

    def _twice(
        self, executor: Executor, values: dict[str, float], seed: int
    ) -> Performance | TrialFailure:
        result = self._once(executor, values, seed)
        if isinstance(result, TrialFailure):
            named = ", ".join(f"{name}={value:.6g}" for name, value in values.items())
            log.warning("A trial failed, and is tried again (%s): %s", named, result.details)
            result = self._once(executor, values, seed)
        return result

    def _once(
        self, executor: Executor, values: dict[str, float], seed: int
    ) -> Performance | TrialFailure:
        try:
            return executor.perform(values, seed)
        except TrialFailure as failure:
            if self._closed:
                raise CancelledError from None
            return failure
