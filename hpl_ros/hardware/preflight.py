"""The check before arming: judging what was heard from a robot and read from its controller."""

import numpy as np

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.findings import Finding, RobotStatus, errors, listed
from hpl_ros.hardware.homing import HomingPaths
from hpl_ros.hardware.joint_states import JointStateMonitor, JointStateSample
from hpl_ros.hardware.recording import prepare
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.trial import NOMINAL

SLOWEST_STATES = 0.8  # share of robot.rate, as measured
SLOWEST_CONTROLLER = 0.95  # share of robot.rate, as configured
CLOCK_TOLERANCE = 1.0  # seconds
RELAYS = {"joint_state_publisher", "joint_state_publisher_gui"}
USE_THE_DRIVER = (
    "Set hardware.joint_states to the topic of the robot's own driver or joint_state_broadcaster"
)


def parameter_groups(config: HardwareConfig) -> list[list[str]]:
    """Return the controller's parameters to read. One unknown name empties its group's reply."""
    return [["joints"], ["update_rate"], *config.route.parameter_groups()]


def assess(config: HardwareConfig, status: RobotStatus) -> list[Finding]:
    status, found = config.route.read_sensors(status)
    if all(finding.level != "error" for finding in found):
        found = _state(config, status) + found
    return [*found, *_controller(config, status), *_plan(config)]


def reports_lifecycle(config: HardwareConfig, status: RobotStatus) -> bool:
    """Return whether the manager's reports can show that the controller stays active."""
    same_clock = abs(status.clock_offset or 0) <= config.stale + config.heartbeat_timeout
    return config.route.managed and status.lifecycle == {"active"} and same_clock


def _state(config: HardwareConfig, status: RobotStatus) -> list[Finding]:
    body, samples = config.body, status.samples
    names = sorted({name for sample in samples for name in sample.names})
    if not samples:
        return errors(["No joint state came. Check hardware.joint_states."])
    if status.publishers and status.publishers <= RELAYS:
        text = "The joint states come from joint_state_publisher, which repeats old values"
        return errors([f"{text} with new stamps. {USE_THE_DRIVER}."])
    if status.sim_time is not None and abs(status.sim_time - samples[-1].stamp) > CLOCK_TOLERANCE:
        text = "With use_sim_time, the joint states must be stamped by /clock, but they are not."
        return errors([f"{text} Publish /clock, or leave out use_sim_time for a real robot."])
    if missing := [name for name in body.joints if name not in names]:
        return errors([f"The joint states lack {listed(missing)}. They name {listed(names)}."])
    for name in body.joints:
        if problem := _unusable(config, name, [each for each in samples if name in each.names]):
            return errors([problem])
    found = [Finding("ok", f"All {len(body.joints)} joints are reported, with finite values.")]
    found.append(_timing(config, status))
    monitor = JointStateMonitor(config)
    for sample in samples:
        monitor.take(sample)
    if monitor.freeze.frozen.any():
        found += errors([f"The joint states have frozen. {USE_THE_DRIVER}, and check the driver."])
    if monitor.latest and (refusal := HomingPaths(config).refusal(monitor.latest.state)):
        manual = config.spec.reset == "manual"
        advice = "Once armed, it waits to be put there." if manual else "Move it there first."
        text = f"The robot is outside hardware.capture: {refusal}. {advice}"
        found.append(Finding("ok" if manual else "error", text))
    return found


def _unusable(config: HardwareConfig, name: str, samples: list[JointStateSample]) -> str | None:
    def known(part: str) -> bool:
        return all(
            len(values := getattr(sample, part)) == len(sample.names)
            and np.isfinite(values[sample.names.index(name)])
            for sample in samples
        )

    if len(samples) < 3:
        return f"The state of {name} came only {len(samples)} times. Publish it faster."
    if not known("position"):
        return f"The position of {name} is missing or not a number. Check the robot's driver."
    if config.has_velocity[config.body.joints.index(name)] and not known("velocity"):
        return (
            f"The velocity of {name} is missing or not a number. "
            "If the robot measures none, set 'sensors.velocity: differenced'."
        )
    if np.median(np.diff([sample.stamp for sample in samples])) <= 0:
        return "The joint states' stamps do not advance. Fill in the header."
    return None


def _state_rate(config: HardwareConfig, samples: list[JointStateSample]) -> float:
    """Return the rate of the joint that comes least often, in Hz, or 0 if one does not come."""
    stamps = [[each.stamp for each in samples if name in each.names] for name in config.body.joints]
    periods = [float(np.median(np.diff(each))) if len(each) > 1 else 0 for each in stamps]
    return 1 / max(periods) if min(periods) > 0 else 0


def _timing(config: HardwareConfig, status: RobotStatus) -> Finding:
    samples, rate = status.samples, _state_rate(config, status.samples)
    times = ([each.received for each in samples if n in each.names] for n in config.body.joints)
    gaps = max((np.diff(each) for each in times), key=np.max)
    text = (
        f"The state comes at {rate:.0f} Hz, with a jitter of {1000 * gaps.std():.1f} ms "
        f"and gaps of up to {1000 * gaps.max():.0f} ms."
    )
    slow = rate < SLOWEST_STATES / config.body.dt
    if slow and config.route.streams:
        return Finding("error", f"{text} {USE_THE_DRIVER}, or lower robot.rate to match.")
    if gaps.max() <= config.stale:
        return Finding("ok", text)
    if slow or status.publishers & RELAYS:
        return Finding("error", f"{text} {USE_THE_DRIVER}, and have that publish faster.")
    return Finding("error", f"{text} Unload the computer and the link, or raise hardware.stale.")


def _controller(config: HardwareConfig, status: RobotStatus) -> list[Finding]:
    spec = config.spec
    if "joints" not in status.parameters or not status.listening:
        return errors(
            [f"No controller of the {spec.route} route answers. Check hardware.controller."]
        )
    found = config.route.check(status) + _rate(config, status)
    if status.commanded:
        found += errors(["Something else is commanding the controller. Stop it first."])
    if spec.safe_action == "brake" and not status.brake:
        found += errors(["Nothing offers hardware.brake_service."])
    if all(finding.level != "error" for finding in found):
        order = status.parameters["joints"]
        text = f"The controller takes {spec.interface} commands, in the order {order}."
        found.insert(0, Finding("ok", text))
    return found + ([_activity(status)] if config.route.managed else [])


def _rate(config: HardwareConfig, status: RobotStatus) -> list[Finding]:
    """The stability check holds only for a loop that runs at least at the task's rate."""
    wanted, own = 1 / config.body.dt, status.parameters.get("update_rate")
    if not config.route.commands_effort or not (config.route.managed or own):
        return []
    # A controller runs no faster than its manager, and that no slower than the states come.
    measured = _state_rate(config, status.samples)
    manager = status.manager_rate or (measured if measured < SLOWEST_STATES * wanted else wanted)
    rate = min(own or np.inf, manager or np.inf)
    if rate >= SLOWEST_CONTROLLER * wanted:
        return []
    text = (
        f"The controller runs at {rate:.0f} Hz, but gains are checked for stability at robot.rate, "
        f"{wanted:.0f} Hz. Set robot.rate to {rate:.0f}, or raise the controller's update_rate."
    )
    return errors([text])


def _activity(status: RobotStatus) -> Finding:
    lifecycle = status.lifecycle
    if lifecycle and "active" not in lifecycle:
        return Finding(
            "error",
            f"The controller is {listed(sorted(lifecycle))}, so it would ignore every command. "
            "Activate it with `ros2 control set_controller_state`.",
        )
    if lifecycle == {"active"} or status.feedback:
        return Finding("ok", "The controller is active.")
    return Finding(
        "warning",
        "The diagnostics do not say whether the controller is active. "
        "See `ros2 control list_controllers`.",
    )


def _plan(config: HardwareConfig) -> list[Finding]:
    spec = config.spec
    text = f"Gravity is compensated by {spec.gravity}, and the safe action is {spec.safe_action}."
    found = [Finding("ok", text)]
    try:
        start = ControllerParams(config.task.start_gains)
        prepare(config, start, scenario=NOMINAL, known=[start])
    except InvalidInput as error:
        found.append(Finding("error", f"The starting gains cannot be performed: {error}."))
    if spec.backstop:
        found.append(Finding("ok", f"If this computer or the link dies: {spec.backstop}"))
    if config.loaded and spec.gravity != "robot" and spec.safe_action in ("zero", "damp"):
        text = f"After the safe action, nothing keeps {listed(config.loaded)} from falling."
        found.append(Finding("warning", text))
    return found
