"""The node that reads the settings must have no peers, and leave no trace on the real nodes."""

import os
import time
from contextlib import ExitStack

import pytest

rclpy = pytest.importorskip("rclpy")

from hpl_ros.nodes.comm.private_node import private_node, uses_fastdds_3  # noqa: E402

pytestmark = pytest.mark.skipif(not uses_fastdds_3(), reason="the RMW is not Fast DDS 3")


def test_plain_nodes_find_each_other_but_not_the_private_one(namespace):
    first, second = rclpy.Context(), rclpy.Context()
    with ExitStack() as on_exit:
        for context in (first, second):
            context.init(args=[])
            on_exit.callback(context.shutdown)
        observer = rclpy.create_node("observer", namespace=namespace, context=first)
        on_exit.callback(observer.destroy_node)
        private = on_exit.enter_context(private_node("private", []))
        later = rclpy.create_node("later", namespace=namespace, context=second)
        on_exit.callback(later.destroy_node)

        deadline = time.monotonic() + 60
        while ("later", namespace) not in observer.get_node_names_and_namespaces():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert "private" not in observer.get_node_names()
        assert private.get_node_names() == ["private"]


@pytest.mark.parametrize("discovery_range", ["LOCALHOST", None])
def test_the_environment_is_put_back_and_nothing_is_said(monkeypatch, capfd, discovery_range):
    monkeypatch.delenv("ROS_AUTOMATIC_DISCOVERY_RANGE")
    if discovery_range:
        monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", discovery_range)
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "SHM")
    before = dict(os.environ)
    with pytest.raises(KeyError), private_node("private", []):
        raise KeyError
    assert os.environ == before
    assert capfd.readouterr() == ("", "")
