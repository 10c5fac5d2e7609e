"""Running manoeuvres on simulated robots, as fast as they can go."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.common.arrays import Array
from hpl_ros.performance import Performance
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.control.state_feedback import nearest_turn
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.simulation.backends import Physics
from hpl_ros.robot.simulation.plant import SimulatedPlant
from hpl_ros.robot.trajectory.manoeuvre import SampledManoeuvre

# A record is cut at its first breach, so a simulation may check in blocks without changing it.
SUPERVISED_BLOCK = 64


def simulate(
    body: RobotModel,
    plans: Sequence[SampledManoeuvre],
    physics: Physics,
    controller: Controller,
    rng: np.random.Generator,
    keep_every: int = 1,
) -> list[Performance]:
    """Return the performance of each controller of a stack.

    The plans are equally long, and the controllers are shared out among them in equal runs.
    `keep_every` thins the records, and must divide `SUPERVISED_BLOCK`.
    """
    robots, samples, each = controller.count, len(plans[0].time), controller.count // len(plans)

    def columns(name: str, rows: slice) -> Array:
        """Return (samples, values, robots) of the plans. Broadcasting at each step is slower."""
        parts = np.array([getattr(plan, name)[rows] for plan in plans])
        return np.repeat(parts.transpose(*range(1, parts.ndim), 0), each, axis=-1)

    initial = columns("initial", slice(None))
    acting = (columns("feedforward", slice(1)) - columns("carried", slice(1)))[0]
    acting = acting + controller.settle(columns("load", slice(None)))
    plant = SimulatedPlant(body, physics, initial, acting, rng)

    kept = -(-samples // keep_every)
    states = np.empty((robots, kept, len(body.states)))
    commands = np.empty((robots, kept, len(body.actuators)))
    recent_states = np.empty((SUPERVISED_BLOCK, *initial.shape))
    recent_commands = np.empty((SUPERVISED_BLOCK, len(body.actuators), robots))
    breaches: dict[int, tuple[int, str | None]] = {}
    pushed = np.any([plan.push.any(axis=1) for plan in plans], axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        for first in range(0, samples, SUPERVISED_BLOCK):
            count = min(SUPERVISED_BLOCK, samples - first)
            rows = slice(first, first + count)
            reference, feedforward = columns("reference", rows), columns("feedforward", rows)
            carried = columns("carried", rows) if body.compensates else None
            push = columns("push", rows) if pushed[rows].any() else None
            for row in range(count):
                recent_states[row], measured = plant.read()
                command = controller.update(measured, reference[row], feedforward[row])
                recent_commands[row] = command
                if carried is not None:
                    command = command - carried[row]
                plant.step(command, None if push is None else push[row])
            into = slice(first // keep_every, -(-rows.stop // keep_every))
            states[:, into] = recent_states[:count:keep_every].transpose(2, 0, 1)
            commands[:, into] = recent_commands[:count:keep_every].transpose(2, 0, 1)
            if not (breached := body.limits.breached(recent_states[:count])).any():
                continue
            outside = np.asarray(breached.any(axis=1))
            for robot in set(np.flatnonzero(outside.any(axis=0)).tolist()) - breaches.keys():
                row = int(outside[:, robot].argmax())
                reason = body.limits.reason(recent_states[row, :, robot])
                breaches[robot] = (first + row) // keep_every + 1, reason
            if len(breaches) == robots:
                break

    def record(robot: int) -> Performance:
        plan, (end, reason) = plans[robot // each], breaches.get(robot, (kept, None))
        state = states[robot, :end]
        reference = nearest_turn(body, state, plan.reference[::keep_every][:end])
        time, effort = plan.time[::keep_every][:end], commands[robot, :end]
        return Performance(
            time, state, reference, effort, reason, body.signals, plan.pushes, plan.scenario
        )

    return list(map(record, range(robots)))
