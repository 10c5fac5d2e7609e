"""Three plants, each a function from named values and a seed to a performance.

A controller acts on noisy measurements. The performance holds the true signals.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import cos, exp, hypot, sin

import numpy as np

from hpl_ros import Task, make_space
from hpl_ros.common.seeds import stream
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.robot.simulation.preview import Preview
from hpl_ros.signals import Signal, Signals
from hpl_ros.trial import NOMINAL


@dataclass(frozen=True, eq=False)
class Plant:
    """A task with no model, and the function that performs it.

    Attributes:
        estimates: a quicker stand-in for `run`, on a list of values. Only the search for an optimum
            may use it.
        restarts: how many more searches an optimum needs, where the costs have several minima.
    """

    task: ParameterTask
    run: Callable[[dict[str, float], int], Performance]
    estimates: Callable[[list[dict[str, float]]], list[Performance]] | None = None
    restarts: int = 0

    def perform(self, x, seed):
        return self.run(self.task.space.values(x).values, seed)


def _task(name, parameters, signals):
    """`parameters` gives each name's start, low, high and scale."""
    entries = [
        {"name": key, "start": start, "range": (low, high), "scale": scale}
        for key, (start, low, high, scale) in parameters.items()
    ]
    return ParameterTask.from_sections(name, parameters=entries).with_signals(signals)


def _signals(outputs, efforts):
    return Signals(
        tuple(Signal(name, unit, "output") for name, unit in outputs.items()),
        tuple(Signal(name, unit, "effort") for name, unit in efforts.items()),
    )


def _clipped(value, limit):
    return max(-limit, min(limit, value))


WEIGHT_RANGE = 100  # the factor each way


@cache
def pendulum():
    """The shipped pendulum in PyBullet. The parameters are the ten weights of its LQR."""
    robot = Task.load("pendulum")
    space, scenario = make_space(robot, "qr"), robot.scenario(NOMINAL)
    starts = space.weights(space.start[None])[0]
    parameters = {
        name: (start, start / WEIGHT_RANGE, start * WEIGHT_RANGE, "log")
        for name, start in zip(space.labels, starts.tolist(), strict=True)
    }
    linear = Preview([replace(scenario, known=scenario.simulation)], robot.controller)

    def gains(rows):
        return space.gains(np.log([[row[name] for name in parameters] for row in rows] / starts))

    def run(values, seed):
        # A user's function would not say when its pushes come.
        return replace(robot.perform(gains([values])[0], seed), pushes=())

    def estimates(rows):
        return [runs[0] for runs in linear(gains(rows))]

    return Plant(_task("pendulum", parameters, robot.body.signals), run, estimates=estimates)


FOLLOWER_PARAMETERS = {
    "speed": (0.4, 0.2, 1.0, "linear"),  # m/s
    "lookahead": (0.5, 0.1, 1.5, "log"),  # m, at rest
    "lookahead_time": (0.5, 0.0, 2.0, "linear"),  # s; it adds this times the speed
    "steering_gain": (1.0, 0.4, 3.0, "log"),  # on the curvature of pure pursuit
    "slowing_radius": (0.6, 0.1, 3.0, "log"),  # m; it slows in proportion in a tighter turn
    "turn_acceleration": (2.0, 0.3, 10.0, "log"),  # rad/s^2
}
FOLLOWER_SIGNALS = _signals(
    {"x": "m", "y": "m", "heading": "rad"}, {"speed_command": "m/s", "turn_command": "rad/s"}
)
FOLLOWER_PERIOD = 0.05  # s
FOLLOWER_DELAY = 3  # periods
WHEEL_LAG = 0.25  # s
WHEEL_SPEED = 1.1  # m/s, at most
HALF_TRACK = 0.2  # m
FORWARD_ACCELERATION = 0.8  # m/s^2
POSE_NOISE = (0.005, 0.005, 0.01)  # m, m, rad
FIRST_POSE = (0.0, 0.15, 0.0)
CORRIDOR = 0.5  # m to each side of the path
FOLLOWER_TIMEOUT = 90  # s
PATH_STEP = 0.01  # m
# The length (m) and the curvature (1/m) of each piece.
PATH_PIECES = ((1.5, 0), (1.1, 1.43), (1.0, 0), (1.9, -1.25), (0.8, 0), (1.2, 0.67), (1.5, 0))
RUN_OUT = 4.0  # m of straight path past the goal, to look ahead to


@cache
def _path():
    """Return x, y and heading at each step along the path, and the index of the goal."""
    pieces = [np.full(round(length / PATH_STEP), bend) for length, bend in PATH_PIECES]
    bends = np.concatenate([*pieces, np.zeros(round(RUN_OUT / PATH_STEP))])
    heading = PATH_STEP * np.cumsum(bends)
    x, y = (PATH_STEP * (np.cumsum(part(heading)) - part(0)) for part in (np.cos, np.sin))
    return np.column_stack([x, y, heading]).tolist(), sum(map(len, pieces))


def follow(values, seed):
    """Regulated pure pursuit on a differential drive. The reference is the path's nearest point."""
    (path, goal), dt = _path(), FOLLOWER_PERIOD
    noise = stream(seed, "sensors").normal(0, POSE_NOISE, (round(FOLLOWER_TIMEOUT / dt), 3))
    x, y, heading = FIRST_POSE
    speed = turn = speed_command = turn_command = 0.0
    sent, smoothing = deque([(0.0, 0.0)] * FOLLOWER_DELAY), 1 - exp(-dt / WHEEL_LAG)
    nearest, rows, aborted = 0, [], "the goal was not reached in time"
    for tick, (dx, dy, dh) in enumerate(noise.tolist()):
        while True:
            path_x, path_y, direction = path[nearest]
            along = (x - path_x) * cos(direction) + (y - path_y) * sin(direction)
            if along < PATH_STEP / 2:
                break
            nearest += 1
        path_x, path_y = path_x + along * cos(direction), path_y + along * sin(direction)

        lookahead = values["lookahead"] + values["lookahead_time"] * abs(speed)
        target_x, target_y, _ = path[nearest + round(lookahead / PATH_STEP)]
        east, north = target_x - x - dx, target_y - y - dy
        left = north * cos(heading + dh) - east * sin(heading + dh)
        bend = values["steering_gain"] * 2 * left / (east**2 + north**2)
        wanted = values["speed"] / max(1, abs(bend) * values["slowing_radius"])
        speed_command += _clipped(wanted - speed_command, FORWARD_ACCELERATION * dt)
        change = speed_command * bend - turn_command
        turn_command += _clipped(change, values["turn_acceleration"] * dt)

        reference = path_x, path_y, direction
        rows.append((tick * dt, x, y, heading, *reference, speed_command, turn_command))
        if hypot(x - path_x, y - path_y) > CORRIDOR or cos(heading - direction) < 0:
            aborted = "it left the path"
            break
        if nearest >= goal:
            aborted = None
            break

        sent.append((speed_command, turn_command))
        forward, turning = sent.popleft()
        scale = max(1, (abs(forward) + HALF_TRACK * abs(turning)) / WHEEL_SPEED)
        speed += smoothing * (forward / scale - speed)
        turn += smoothing * (turning / scale - turn)
        x, y = x + dt * speed * cos(heading), y + dt * speed * sin(heading)
        heading += dt * turn
    return Performance.from_table(np.array(rows), 3, aborted, FOLLOWER_SIGNALS)


@cache
def follower():
    return Plant(_task("follower", FOLLOWER_PARAMETERS, FOLLOWER_SIGNALS), follow, restarts=2)


PROCESS_PARAMETERS = {
    "gain": (1.0, 0.1, 10.0, "log"),
    "integral_time": (2.5, 0.3, 20.0, "log"),  # s
    "derivative_time": (0.2, 0.0, 1.5, "linear"),  # s
    "filter_time": (0.1, 0.02, 1.0, "log"),  # s
    "setpoint_weight": (1.0, 0.0, 1.5, "linear"),
}
PROCESS_SIGNALS = _signals({"level": "m"}, {"flow": "l/s"})
PROCESS_PERIOD = 0.025  # s
PROCESS_STEPS = 960
DEAD_TIME = 0.7  # s
SLOW_LAG = 2.0  # s
QUICK_LAG = 0.5  # s
FLOW_LIMIT = 4.0
LEVEL_NOISE = 0.002
LEVEL_LIMITS = (-0.3, 1.7)
SETPOINT_AT = 1.0  # s; it steps from 0 to 1
LOAD_AT = 13.0  # s
LOAD = -0.8


def regulate(values, seed):
    """u = K (b r - y + integral(r - y) / Ti - Td s y / (Tf s + 1)), on two lags and a dead time.

    The integral is held while it would drive u further past its limit.
    """
    dt, gain = PROCESS_PERIOD, values["gain"]
    noise = stream(seed, "sensors").normal(0, LEVEL_NOISE, PROCESS_STEPS)
    slow, quick = (1 - exp(-dt / lag) for lag in (SLOW_LAG, QUICK_LAG))
    smoothing = dt / (dt + values["filter_time"])
    sent = deque([0.0] * round(DEAD_TIME / dt))
    level = inflow = integral = filtered = 0.0
    rows, aborted = [], None
    for tick, error in enumerate(noise.tolist()):
        time, measured = tick * dt, level + error
        setpoint = float(time >= SETPOINT_AT)
        change = smoothing * (measured - filtered)
        filtered += change
        proportional = values["setpoint_weight"] * setpoint - measured
        wanted = gain * (proportional + integral - values["derivative_time"] * change / dt)
        flow = _clipped(wanted, FLOW_LIMIT)
        if (wanted - flow) * (setpoint - measured) <= 0:
            integral += dt * (setpoint - measured) / values["integral_time"]

        rows.append((time, level, setpoint, flow))
        if not LEVEL_LIMITS[0] <= level <= LEVEL_LIMITS[1]:
            aborted = "the level left its limits"
            break

        sent.append(flow + LOAD * (time >= LOAD_AT))
        inflow += quick * (sent.popleft() - inflow)
        level += slow * (inflow - level)
    return Performance.from_table(np.array(rows), 1, aborted, PROCESS_SIGNALS)


@cache
def process():
    return Plant(_task("process", PROCESS_PARAMETERS, PROCESS_SIGNALS), regulate)


PLANTS = {make.__name__: make for make in (pendulum, follower, process)}
