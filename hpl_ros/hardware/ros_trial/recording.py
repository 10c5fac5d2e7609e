"""What was heard in one run, and the performance that it makes."""

import math
from dataclasses import astuple, dataclass, field

import numpy as np

from hpl_ros.hardware.faults import RunFailure
from hpl_ros.hardware.ros_trial.config import PLAN_COLUMNS, RosTrialConfig
from hpl_ros.hardware.ros_trial.plan import PlannedPath, PlanTracker, turned
from hpl_ros.parameters.columns import Series, from_series
from hpl_ros.performance import Performance

FEWEST_SAMPLES = 3


@dataclass
class HeardRun:
    """Times are by the robot's clock, in seconds.

    Attributes:
        before: the last value of each column when the run began.
        rows: by column, when each value came, its stamp or 0, and the value.
        plan: the one that the robot was to follow.
    """

    config: RosTrialConfig
    began: float = 0.0
    before: dict[str, float] = field(default_factory=dict)
    rows: dict[str, list[tuple[float, float, float]]] = field(default_factory=dict)
    plan: PlannedPath | None = None

    def performance(self, aborted: str | None = None) -> Performance:
        """Raise RunFailure if it was not aborted, and too little was heard."""
        config = self.config
        try:
            series = {name: self._series(name) for each in config.fields.values() for name in each}
            if config.spec.plan:
                series |= self._along_plan(series)
        except RunFailure:
            if aborted:
                return config.task.aborted_run(aborted)
            raise
        return from_series(series, config.task, aborted)

    def _series(self, column: str) -> Series:
        config = self.config
        time, stamps, values = np.reshape(self.rows.get(column, []), (-1, 3)).T
        # Stamps have no jitter, but another computer's may have an offset.
        if len(stamps) and stamps.all() and (np.diff(stamps) > 0).all():
            time = stamps + (time - stamps).min()
        if column in config.measured:
            if len(time) < FEWEST_SAMPLES:
                raise RunFailure(
                    f"the run ended with {len(time)} samples of {column}. If its last step only "
                    "starts the motion, add a 'wait' or an 'until' after it"
                )
            return time, values
        if column not in [each.reference for each in config.signals.outputs]:
            return (time, values) if len(time) else (np.array([self.began]), np.zeros(1))
        if column in self.before:
            # A set-point that was published earlier holds until the next.
            first = time.min(initial=self.began) - config.stale
            return np.append(first, time), np.append(self.before[column], values)
        if not len(time):
            raise RunFailure(f"no value of {column} came")
        return time, values

    def _along_plan(self, series: dict[str, Series]) -> dict[str, Series]:
        """Return the plan's columns. With a relative plan, also the pose as seen from the start."""
        config, changed = self.config, dict[str, Series]()
        if not (plan := config.plan or self.plan):
            raise RunFailure("no plan came")
        time, x = series[config.position[0]]
        points = np.column_stack([x, np.interp(time, *series[config.position[1]])])
        headings = {name: series[name] for name in config.heading[:1] if name in series}
        if config.relative:
            *origin, yaw = (self.before[name] for name in [*config.position, *headings])
            points = turned(points - origin, -yaw)
            headings = {name: (at, angle - yaw) for name, (at, angle) in headings.items()}
            changed = {name: (time, points[:, i]) for i, name in enumerate(config.position)}
        tracker = PlanTracker(plan)
        table = np.array([astuple(tracker.nearest(*point)) for point in points])
        columns = dict(zip(PLAN_COLUMNS, table.T, strict=True))
        for _, angle in headings.values():
            columns["plan:yaw"] += math.tau * round((angle[0] - columns["plan:yaw"][0]) / math.tau)
        return changed | headings | {name: (time, values) for name, values in columns.items()}
