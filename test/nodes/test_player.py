"""Exported gains, run over Fast DDS with no study."""

import os
import subprocess
import time

import numpy as np
import pytest

from hpl_ros import Performance, Task
from hpl_ros.errors import InvalidInput
from hpl_ros.nodes.graph import process, study_graph
from hpl_ros.report.export import export
from hpl_ros.report.gains_file import GainsFile
from hpl_ros.study.opening import open_study, resolve
from hpl_ros.study.settings import Settings
from hpl_ros.study.tune import make_oracle, tune

rclpy = pytest.importorskip("rclpy")

from rclpy.signals import SignalHandlerOptions  # noqa: E402

from hpl_ros.nodes import topics  # noqa: E402
from hpl_ros.nodes.messages import Samples  # noqa: E402
from hpl_ros.nodes.port import Port  # noqa: E402
from hpl_ros.nodes.requests import Requests  # noqa: E402


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """A folder of exported gains, their K, and the performance with which they won."""
    folder = tmp_path_factory.mktemp("result")
    given = {"judge": "oracle", "learner": "gaussian", "judgments": 3, "study": str(folder)}
    with open_study(*resolve(given)) as study:
        list(tune(study, make_oracle(study.task, study.settings)))
        export(study, folder, ["yaml", "numpy"])
        return folder, study.best["gains"], study.recall(study.history.winner)


@pytest.fixture
def port(namespace):
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    with Port("stand_in", namespace) as port:
        yield port
    rclpy.shutdown()


def spin_until(port, condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        port.spin_once()


def test_launch_repeats_the_winning_performance_and_keeps_nothing(hpl, result, namespace, tmp_path):
    folder, _, won = result
    done = hpl("launch", "pendulum", f"gains:={folder / 'gains.yaml'}", f"namespace:={namespace}")
    assert done.returncode == 0, done.stderr
    assert f"Peak effort: {np.abs(won.effort).max():.3g} N" in done.stdout
    assert not list(tmp_path.iterdir())


def test_the_player_waits_for_a_live_performer_and_fails_on_its_abort(result, port, namespace):
    folder, gains, won = result
    given = {"task": "pendulum", "gains": str(folder / "gains.npz"), "namespace": namespace}
    settings = Settings.parse_raw(study_graph(given)[0].command[-1])
    node, task = (
        process("player", settings.copy(update={"robot": "rehearsal"})),
        Task.load("pendulum"),
    )
    asked, send = [], port.sender(topics.PERFORMANCE)
    Requests(port, task, lambda *request: asked.append(request))
    environment = os.environ | node.environment
    with subprocess.Popen(node.command, env=environment, stderr=subprocess.PIPE) as player:
        try:
            spin_until(port, lambda: asked or player.poll() is not None)
            ((request, trial),) = asked
            send(Samples("another-request", won))
            fallen = Performance(won.time, won.state, won.reference, won.effort, "the pole fell")
            send(Samples(request, fallen))
            spin_until(port, lambda: player.poll() is not None)
        finally:
            player.kill()
        assert b"Aborted after 6 s: the pole fell." in player.stderr.read()
    assert player.returncode > 0
    assert trial.controller.gains.tolist() == gains
    assert np.array_equal(task.perform(gains, trial.seed).table(), won.table())


def test_what_cannot_be_played_is_refused_before_any_node_starts(result, tmp_path):
    given = {"task": "pendulum", "gains": str(result[0] / "gains.yaml")}
    slower = GainsFile.read(result[0] / "gains.yaml").copy(update={"sample_time": 0.01})
    slower.write_yaml(tmp_path / "slower.yaml")
    for change, complaint in [
        ({"gains": str(tmp_path / "slower.yaml")}, "sample time"),
        ({"gains": str(tmp_path / "absent.yaml")}, "Cannot read"),
        ({"study": str(tmp_path)}, "keeps no study"),
    ]:
        with pytest.raises(InvalidInput, match=complaint):
            study_graph(given | change)
