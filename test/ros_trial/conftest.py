import json

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions

from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.parameters.task import ParameterTask


@pytest.fixture
def ros(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros"))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def configure(tmp_path):
    """Return the config of a small task. `task` replaces its sections, and the rest go in `ros`."""

    def make(task=None, timeout=10, rehearsal=True, **ros):
        content = {
            "node": "/plant",
            "parameters": [{"name": "gain", "start": 1.0, "range": [0, 10]}],
            "signals": {"outputs": [{"name": "y", "column": "/y:data", "limits": [-2, 2]}]},
            "trial": {
                "timeout": timeout,
                "ros": {"run": [{"wait": 1}], "stop": [{"service": "/stop"}]} | ros,
            },
        }
        (tmp_path / "task.yaml").write_text(json.dumps(content | (task or {})))
        return RosTrialConfig(ParameterTask.load(tmp_path / "task.yaml"), rehearsal)

    return make
