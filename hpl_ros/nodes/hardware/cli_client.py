"""Reaching a live study, or its robot, from the command line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from hpl_ros.errors import HplError, InvalidInput
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.findings import Finding
from hpl_ros.hardware.gains_backup import GainsBackup, GainsKeeper
from hpl_ros.hardware.preflight import assess
from hpl_ros.nodes.comm.fastdds_workaround import without_shared_memory
from hpl_ros.nodes.comm.graph import process
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.hardware.parameter_client import call, wait_until
from hpl_ros.nodes.hardware.robot_probe import RobotProbe
from hpl_ros.nodes.hardware.robot_topics import ARM, LIVE, RobotTopics
from hpl_ros.study.messages import Live
from hpl_ros.study.settings import Settings

TIMEOUT = 30.0  # seconds; enough for a study that was started at the same moment


def check_robot(config: HardwareConfig, settings: Settings) -> list[Finding]:
    """Return what arming would find. Nothing is sent to the robot."""
    with joined("check", settings) as node:
        names = RobotTopics(config, settings.namespace)
        probe = RobotProbe(node, config, names)
        status = probe.status()
    gains = GainsKeeper(config.route, GainsBackup(names.controller), probe.controller.write)
    return assess(config, status) + gains.assess(status)


def ask_performer(service: str, settings: Settings) -> str:
    """Call `arm` or `stop`, and return the reply."""
    with joined(service, settings) as node:
        heard: list[Live] = []
        node.subscribe(LIVE, heard.append)
        client = node.node.create_client(Trigger, service)
        if not wait_until(node, lambda: heard and client.service_is_ready(), TIMEOUT):
            raise HplError(f"No live study answers in the namespace {settings.namespace}.")
        # So that a script that arms rehearsals can never arm hardware.
        if service == ARM and heard[-1].robot != settings.robot:
            raise InvalidInput(f"To arm this study, say robot:={heard[-1].robot}.")
        reply = call(node, client, Trigger.Request(), TIMEOUT)
    if not (reply and reply.success):
        raise HplError(reply.message if reply else "The performer did not reply.")
    return str(reply.message)


@contextmanager
def joined(name: str, settings: Settings) -> Iterator[TypedNode]:
    os.environ.update(process(name, settings).environment)
    arguments = ["--ros-args", "-p", f"use_sim_time:={settings.use_sim_time}"]
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        with without_shared_memory(), TypedNode(name, settings.namespace) as node:
            yield node
    finally:
        rclpy.shutdown()
