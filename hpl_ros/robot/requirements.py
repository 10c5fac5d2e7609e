"""The requirements of a robot: those on its motion, and its margins."""

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.problem import RequirementResult
from hpl_ros.requirements import MotionRequirements
from hpl_ros.robot.control.floors import wanted_margins
from hpl_ros.robot.task import Task

MARGIN_UNITS = {"gain_margin": "", "phase_margin": "deg", "delay_margin": "s", "disk_margin": ""}


def motion_requirements(task: Task) -> MotionRequirements:
    """Return the requirements on a task's motion, in the scenarios that it lists."""
    body = task.body
    moving = {
        name: np.ptp(each.plan().reference[:, body.outputs], axis=0) > 0
        for name, each in task.scenarios.items()
    }
    return MotionRequirements(task.spec.requirements, body.signals, body.limits.effort, moving)


def margin_results(task: Task, gains: Matrix) -> list[RequirementResult]:
    """Return each margin of a K beside what is wanted, at its worst actuator.

    A default floor that the start is below is the start's own margin. A stated one is as stated.
    """
    stable = bool(task.stability.is_stable(gains[None])[0])
    wanted = wanted_margins(task.body, task.spec).table()[0]
    found = task.margin_model.exact(gains).table()[0] if stable else 0 * wanted
    floors, actuators = task.floors.levels(), len(task.body.actuators)
    columns = np.split(np.arange(len(wanted)), np.array([2, 3, 4]) * actuators)
    results = []
    for (key, unit), among in zip(MARGIN_UNITS.items(), columns, strict=True):
        stated = getattr(task.spec.requirements, key) is not None
        limits = wanted if stated else floors
        worst = among[np.argmin(found[among] / np.maximum(limits[among], 1e-12))]
        subject = "" if key == "disk_margin" else task.body.actuators[worst % actuators]
        limit, value = float(limits[worst]), float(found[worst])
        shown = value if np.isfinite(value) else None
        results.append(
            RequirementResult(key, subject, limit, shown, unit, value >= limit, stated=stated)
        )
    return results
