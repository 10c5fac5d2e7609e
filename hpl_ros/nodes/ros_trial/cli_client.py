"""Reaching a `ros` trial's nodes from the command line, with no study."""

from contextlib import ExitStack

from hpl_ros.errors import HplError
from hpl_ros.hardware.faults import RunFailure
from hpl_ros.hardware.findings import Finding
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.link import spin_until
from hpl_ros.hardware.ros_trial.parameter_keeper import NodeValues, ParameterKeeper, leave_safe
from hpl_ros.hardware.ros_trial.preflight import check_nodes
from hpl_ros.hardware.ros_trial.steps import DISCOVERY_TIMEOUT, StepRunner
from hpl_ros.nodes.hardware.cli_client import joined
from hpl_ros.nodes.hardware.performer import claim_controller
from hpl_ros.nodes.ros_trial.graph_link import NodeLink
from hpl_ros.study.settings import Settings


def check_trial(config: RosTrialConfig, settings: Settings) -> list[Finding]:
    """Return what arming would find. Nothing is sent to the robot."""
    with joined("check", _for(config, settings)) as node:
        link = NodeLink(node, config)
        keeper = ParameterKeeper(config, link, StepRunner(config, link))
        text = "An earlier run may have left {} without its own parameters. Arming restores them."
        left = [Finding("warning", text.format(name)) for name in keeper.unrestored]
        return left + check_nodes(config, link, link.record())


def restore_nodes(config: RosTrialConfig, settings: Settings) -> NodeValues:
    """Perform the task's stop, restore what a crash has left, and return that."""
    with ExitStack() as stack:
        for name in config.nodes:
            stack.enter_context(claim_controller(name))
        link = NodeLink(stack.enter_context(joined("restore", _for(config, settings))), config)
        steps = StepRunner(config, link)
        keeper, needed = ParameterKeeper(config, link, steps), [*config.stop, *config.reconfigure]
        spin_until(link, lambda: not link.missing(needed, list(config.nodes)), DISCOVERY_TIMEOUT)
        steps.interrupt()
        try:
            owed = keeper.adopt(only_unchanged=True)
        except RunFailure as failure:
            raise HplError(f"Nothing was restored: {failure}.") from None
        finally:
            trouble = leave_safe(steps, keeper)
    if trouble:
        raise HplError(f"Not all was done: {trouble}.")
    return {name: values for name, values in owed.items() if values}


def _for(config: RosTrialConfig, settings: Settings) -> Settings:
    return settings.copy(update={"robot": "rehearsal" if config.simulated else "hardware"})
