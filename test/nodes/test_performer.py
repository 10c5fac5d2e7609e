"""The simulated performer's replay on `joint_states`, over Fast DDS."""

import time
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from hpl_ros import Task
from hpl_ros.study.messages import PairRecord, SideRecord

rclpy = pytest.importorskip("rclpy")


@pytest.fixture
def ros():
    rclpy.init(args=[], signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


def test_all_four_sides_are_replayed_in_turn(ros, namespace):
    from hpl_ros.nodes.comm import topics
    from hpl_ros.nodes.comm.codecs import Samples
    from hpl_ros.nodes.comm.node import TypedNode
    from hpl_ros.nodes.performer import Replay

    task, heard = Task.load("furuta"), []
    run = task.perform(task.start_gains)
    parts = {name: getattr(run, name)[:5] for name in ("time", "state", "reference", "effort")}
    run = replace(run, **parts)
    with TypedNode("performer", namespace) as node:
        node.subscribe(topics.JOINT_STATES, lambda joints: heard.append(joints.position[0]))
        Replay(node, task)
        send = node.publisher(topics.PAIR_SAMPLES)
        for place, side in enumerate("abcd"):
            send(Samples(side, replace(run, state=np.full_like(run.state, place))))
        sides = {side: SideRecord(performance=side) for side in "abcd"}
        node.publisher(topics.PAIR)(PairRecord(id="1", study="", number=1, **sides))
        deadline = time.monotonic() + 30
        while len(played := [place for place, _ in groupby(heard)]) < 5:
            assert time.monotonic() < deadline
            node.spin_once()
    assert sorted(played[:4]) == [0, 1, 2, 3]
    assert set(np.diff(played) % 4) == {1}
