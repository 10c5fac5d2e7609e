import re
from pathlib import Path

import pytest

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.draft import NodeSurvey, draft_node_task
from hpl_ros.hardware.ros_trial.draft_parameters import NodeParameter
from hpl_ros.parameters.ros_spec import PlanSpec, RosTrialSpec, StepSpec
from hpl_ros.parameters.task import ParameterTask

PARAMETERS = [
    NodeParameter("kp", 2.0, description="a gain\nrun: [{service: /launch}]"),
    NodeParameter("kd", 0.5, range=(0.2, 1e308)),
    NodeParameter("ki", 0.0),
    NodeParameter("horizon", 10, range=(5, 40)),
    NodeParameter("stiffness", [100.0, 200.0]),
    NodeParameter("cruise_speed", 0.4),
    NodeParameter("max_torque", 5.0),
    NodeParameter("fixed_gain", 1.0, read_only=True),
    NodeParameter("coarse_gain", 1.0, range=(0.0, 2.0), step=0.5),
    NodeParameter("enabled", True),
    NodeParameter("frame", "odom"),
]
NAV2 = {
    "publishes": {"/cmd_vel": "geometry_msgs/msg/TwistStamped"},
    "subscribes": {"/odom": "nav_msgs/msg/Odometry"},
    "actions": {"/follow_path": "nav2_msgs/action/FollowPath"},
    "all_services": {"/reset_world": "std_srvs/srv/Empty"},
}


def loaded(tmp_path, draft):
    (tmp_path / "task.yaml").write_text(draft.text)
    return RosTrialConfig(ParameterTask.load(tmp_path / "task.yaml"), rehearsal=True)


def test_a_draft_keeps_to_the_descriptors_and_leaves_limits_alone(tmp_path):
    config = loaded(tmp_path, draft_node_task(NodeSurvey("/n", PARAMETERS, **NAV2)))
    entries = config.task.space.entries
    assert {name: each.range for name, each in entries.items()} == {
        "kp": (0.5, 8),
        "kd": (0.2, 2),
        "horizon": (5, 40),
        "stiffness[0]": (25, 400),
        "stiffness[1]": (50, 800),
        "cruise_speed": (0.1, 0.4),
    }
    assert [name for name, each in entries.items() if each.integer] == ["horizon"]


def test_a_draft_for_a_real_robot_resets_by_hand_and_cancels_its_goal(tmp_path):
    config = loaded(tmp_path, draft_node_task(NodeSurvey("/n", PARAMETERS, **NAV2), ["k[pd]"]))
    assert list(config.task.space.entries) == ["kp", "kd"]
    assert (config.simulated, config.spec.reset) == (False, "manual")
    assert [(step.kind, step.name) for step in config.steps] == [
        ("action", "/follow_path"),
        ("cancel", "/follow_path"),
        ("topic", "/cmd_vel"),
    ]
    assert "twist.angular.z" in config.fields["/cmd_vel"].values()


def test_a_draft_guesses_no_stop_and_cannot_be_run_without_one(tmp_path):
    draft = draft_node_task(NodeSurvey("/n", PARAMETERS, **NAV2 | {"actions": {}}))
    assert draft.gaps == ["run", "stop"]
    with pytest.raises(InvalidInput, match=r"trial\.ros\.run"):
        loaded(tmp_path, draft)


def test_a_pattern_that_matches_nothing_lists_what_could_be_tuned():
    with pytest.raises(InvalidInput, match="Did you mean 'horizon'"):
        draft_node_task(NodeSurvey("/n", PARAMETERS), ["horizn"])


@pytest.mark.parametrize("name", ["nav2_pure_pursuit", "nav2_mppi", "pid_controller"])
def test_only_the_shipped_tasks_for_the_example_claim_to_be_simulations(name):
    config = RosTrialConfig(ParameterTask.load(name), rehearsal=True)
    assert config.simulated == name.startswith("nav2")


def test_the_manual_has_every_key():
    page = (Path(__file__).parents[2] / "docs/ros-trial.md").read_text()
    for spec in (RosTrialSpec, PlanSpec, StepSpec):
        assert [key for key in spec.__fields__ if not re.search(f"`{{?{key}[`:]", page)] == []
