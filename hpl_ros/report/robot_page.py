"""What the report of a robot's study has beside the parts that every report has."""

from typing import Any

import numpy as np

from hpl_ros.export.gains_file import FEEDFORWARD, GainsFile
from hpl_ros.export.result import EvaluatedController, space_of
from hpl_ros.report.animation import robot_data
from hpl_ros.report.before_after import comparisons
from hpl_ros.report.provenance import task_file_name, task_files
from hpl_ros.report.robustness import robustness
from hpl_ros.report.svg_charts import pole_chart
from hpl_ros.robot.margins import margins
from hpl_ros.robot.spaces import WeightSpace
from hpl_ros.robot.visual import VisualModel


def robot_page(
    start: EvaluatedController, best: EvaluatedController, every_scenario: bool
) -> dict[str, Any]:
    """Return the values of report_robot.html."""
    space = space_of(start.archive)
    task = space.task
    shapes, robust = VisualModel.of(task), robustness(start, best, every_scenario)
    before, after = (margins(task, side.trial.parameters.gains) for side in (start, best))
    compared, xs = comparisons(start, best, shapes), np.array([start.x, best.x])
    return {
        "task": task,
        "task_file": task_file_name(task),
        "robust": robust,
        "requirements": robust.requirements,
        "comparisons": compared,
        "animation": {"robot": robot_data(shapes), "motions": [c.motion for c in compared]},
        "missing_meshes": shapes.missing if shapes else [],
        "gains": GainsFile.of(task, best.trial),
        "feedforward": FEEDFORWARD[task.spec.gains.feedforward],
        "weights": space.named_weights(xs) if isinstance(space, WeightSpace) else None,
        "before": before,
        "after": after,
        "poles": pole_chart(before.poles, after.poles),
        "files": task_files(task),
    }
