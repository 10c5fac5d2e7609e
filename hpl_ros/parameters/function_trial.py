"""A `python` trial. The function runs in a process of its own, so it may crash or hang."""

import os
import sys
from multiprocessing import Pipe
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.blas_threads import ONE_THREAD
from hpl_ros.common.plugins import locate_plugin
from hpl_ros.errors import InvalidInput
from hpl_ros.parameters.columns import as_performance
from hpl_ros.parameters.process import GuardedProcess, TrialFailure, how_it_ended
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance

LOAD_TIMEOUT = 120.0  # seconds, at least, for the function's file and its imports
LEAST_PREVIEW_TIMEOUT = 2.0  # seconds
PREVIEW_TIMEOUT_FACTOR = 100
POLL_PERIOD = 0.1  # seconds
AVOIDED_SHARE = 0.5  # the radius around a lost preview, as a share of its distance from the start


def locate_function(task: ParameterTask) -> str:
    """Return the task's FILE.py:NAME with an absolute path, importing nothing."""
    assert task.trial and task.trial.python is not None
    if ".py:" not in task.trial.python:
        raise InvalidInput(
            f"trial.python is '{task.trial.python}'. Write FILE.py:FUNCTION, as in plant.py:run."
        )
    path, name = locate_plugin(str(task.file(task.trial.python)))
    return f"{path}:{name}"


class FunctionTrial:
    """Implements `Executor`. One process serves every call, until it is stopped or lost.

    Attributes:
        seconds: how long the latest call took, within that process.
    """

    def __init__(self, task: ParameterTask, timeout: float) -> None:
        self._task, self._timeout, self._name = task, timeout, locate_function(task)
        self.process: GuardedProcess | None = None
        self.seconds = 0.0

    def perform(self, values: dict[str, float], seed: int) -> Performance:
        result = self.call(values, seed)
        try:
            return as_performance(result, self._task)
        except InvalidInput as error:
            raise self._failure(f"{self._name}: {error}") from None

    def call(self, values: dict[str, float], seed: int, keep_process: bool = False) -> Any:
        """Return what the function returned. An exception ends its process, unless it is kept."""
        if self.process is None:
            self._start()
        try:
            self._connection.send((values, seed))
        except OSError:
            raise self._failure(f"{self._name} has ended") from None
        return self._answer(self._timeout, keep_process)

    def stop(self) -> None:
        if process := self.process:
            process.stop()

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        worker = ["-m", f"{__package__}.function_worker", self._name, str(theirs.fileno())]
        # The working folder changes, and with it the meaning of a relative path to this package.
        paths = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
        paths = [*map(os.path.abspath, paths), str(Path(__file__).parents[2])]
        environment = ONE_THREAD | {"PYTHONPATH": os.pathsep.join(paths)}
        with theirs:
            self.process = GuardedProcess(
                [sys.executable, *worker], self._task.folder, environment, [theirs.fileno()]
            )
        self._answer(max(self._timeout, LOAD_TIMEOUT), keep_process=False)

    def _answer(self, timeout: float, keep_process: bool) -> Any:
        assert self.process is not None
        deadline = monotonic() + timeout
        try:
            # A child of the function may hold the connection open after the function has died.
            while not self._connection.poll(POLL_PERIOD):
                if (status := self.process.wait(0)) is not None or monotonic() > deadline:
                    raise self._failure(f"{self._name} {how_it_ended(status, timeout)}")
            result, error, self.seconds = self._connection.recv()
        except (EOFError, OSError):
            status = self.process.wait(timeout)
            raise self._failure(f"{self._name} {how_it_ended(status, timeout)}") from None
        if error:
            raise TrialFailure(error) if keep_process else self._failure(error)
        return result

    def _failure(self, reason: str) -> TrialFailure:
        process, self.process = self.process, None
        assert process is not None
        self._connection.close()
        return process.failure(reason)


class FunctionPreview:
    """The function as a learner's preview. A call that fails gives an aborted run.

    A hang or a dead process costs as much as a thousand calls, so no value near one is tried again.
    """

    def __init__(self, task: ParameterTask, seconds: float) -> None:
        """`seconds` is how long the start takes."""
        timeout = max(LEAST_PREVIEW_TIMEOUT, PREVIEW_TIMEOUT_FACTOR * seconds)
        self._task, self._function = task, FunctionTrial(task, timeout)
        self._lost: list[Vector] = []
        self.stop = self._function.stop

    def __call__(self, values: dict[str, float], seed: int) -> Performance:
        x, norm = self._task.space.vector(values), np.linalg.norm
        if any(norm(x - lost) < AVOIDED_SHARE * norm(lost) for lost in self._lost):
            return self._task.aborted_run("the function hung or died near these values")
        try:
            return as_performance(self._function.call(values, seed, keep_process=True), self._task)
        except (TrialFailure, InvalidInput) as error:
            self._lost += [x] * (self._function.process is None)
            return self._task.aborted_run(str(error))
