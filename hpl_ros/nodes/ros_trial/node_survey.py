"""Looking at a running node and its graph. Nothing is set, and nothing is called that acts."""

from typing import Any

from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters
from rclpy.action import get_action_server_names_and_types_by_node
from rclpy.parameter import parameter_value_to_python
from sensor_msgs.msg import JointState

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.hardware.ros_trial.draft import JOINT_STATE, Names, NodeSurvey
from hpl_ros.hardware.ros_trial.draft_parameters import NodeParameter
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.hardware.cli_client import joined
from hpl_ros.nodes.hardware.parameter_client import call, wait_until
from hpl_ros.nodes.hardware.robot_topics import best_effort
from hpl_ros.study.settings import Settings

TIMEOUT = 10.0  # seconds
SETTLING_TIME = 1.0  # seconds for the rest of the graph to be discovered
EVERY_NODES_TOPICS = ("/rosout", "/parameter_events", "/clock", "/bond")


def survey_node(name: str) -> NodeSurvey:
    name = "/" + name.strip("/")
    with joined("init", Settings(robot="hardware")) as node:
        graph = node.node

        def nodes() -> dict[str, tuple[str, str]]:
            found = graph.get_node_names_and_namespaces()
            return {f"{space.rstrip('/')}/{each}": (each, space) for each, space in found}

        if not wait_until(node, lambda: name in nodes(), TIMEOUT):
            others = [each for each in nodes() if "/_" not in each and each != "/hpl/init"]
            hint = choices(name, sorted(others)) if others else "Start it, and check ROS_DOMAIN_ID."
            raise InvalidInput(f"No node {name} was found within {TIMEOUT:g} s. {hint}")
        where, parameters = nodes()[name], _parameters(node, name)
        wait_until(node, lambda: False, SETTLING_TIME)
        subscribes = _own(graph.get_subscriber_names_and_types_by_node(*where))
        joints = [topic for topic, kind in subscribes.items() if kind == JOINT_STATE]
        topics = graph.get_topic_names_and_types()
        return NodeSurvey(
            name,
            parameters,
            publishes=_own(graph.get_publisher_names_and_types_by_node(*where)),
            subscribes=subscribes,
            services=_own(graph.get_service_names_and_types_by_node(*where)),
            actions=_own(get_action_server_names_and_types_by_node(graph, *where)),
            all_topics={
                topic: kinds[0] for topic, kinds in topics if graph.count_publishers(topic)
            },
            all_services=_own(graph.get_service_names_and_types()),
            joints={topic: _joint_names(node, topic) for topic in joints},
        )


def _own(found: list[tuple[str, list[str]]]) -> Names:
    hidden = [name for name, _ in found if "/_" in name or name in EVERY_NODES_TOPICS]
    return {name: kinds[0] for name, kinds in found if name not in hidden}


def _joint_names(node: TypedNode, topic: str) -> list[str]:
    heard: list[Any] = []
    node.node.create_subscription(JointState, topic, heard.append, best_effort())
    return list(heard[0].name) if wait_until(node, lambda: heard, 2 * SETTLING_TIME) else []


def _parameters(node: TypedNode, owner: str) -> list[NodeParameter]:
    kinds = {"list": ListParameters, "get": GetParameters, "describe": DescribeParameters}
    clients = {
        verb: node.node.create_client(kind, f"{owner}/{verb}_parameters")
        for verb, kind in kinds.items()
    }

    def ask(verb: str, **fields: Any) -> Any:
        ready = wait_until(node, clients[verb].service_is_ready, TIMEOUT)
        reply = ready and call(node, clients[verb], kinds[verb].Request(**fields), TIMEOUT)
        if not reply:
            raise InvalidInput(f"{owner} does not answer `ros2 param {verb}`. Is it spinning?")
        return reply

    parameters = []
    # One at a time, since a node gives none if one of them has no value yet.
    for name in ask("list").result.names:
        for value in ask("get", names=[name]).values:
            for described in ask("describe", names=[name]).descriptors:
                span = next(iter([*described.floating_point_range, *described.integer_range]), None)
                parameters.append(
                    NodeParameter(
                        name,
                        parameter_value_to_python(value),
                        described.read_only,
                        span and (span.from_value, span.to_value),
                        span.step if span else 0,
                        described.description,
                    )
                )
    return parameters
