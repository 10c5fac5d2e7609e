"""The performer of a task whose trial is a function or a command."""

from concurrent.futures import Future
from contextlib import ExitStack
from functools import cache

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.comm.trial_server import ParameterTrialServer
from hpl_ros.parameters.task import ParameterTask, ParameterTrial
from hpl_ros.performance import Performance
from hpl_ros.starters.local_trial import LocalTrial
from hpl_ros.study.settings import Settings

BUSY_PERIOD = 0.005  # seconds between looks at a trial that is running


def run(settings: Settings, stop: Shutdown) -> None:
    task = ParameterTask.load(settings.task)
    assert task.trial is not None
    trials = LocalTrial(task, task.trial)
    with study_node("performer", settings) as node, ExitStack() as running:
        send = node.publisher(topics.PERFORMANCE)
        # By the first request the study has begun, and says how its trials are to be run.
        pool = cache(lambda: running.enter_context(trials.pool(settings)))
        latest: list[tuple[str, Future[Performance]]] = []

        def perform(request: str, trial: ParameterTrial) -> None:
            pool().prepare([trial, *server.upcoming])
            latest[:] = [(request, pool().future(trial))]

        server = ParameterTrialServer(node, task, perform)
        while not stop:
            node.spin_once(BUSY_PERIOD if latest else 0.05)
            if latest and latest[0][1].done():
                request, performed = latest.pop()
                send(Samples(request, performed.result()))
