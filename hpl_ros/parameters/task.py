"""A task with no model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.common.digests import digest
from hpl_ros.common.files import find_task, read_yaml
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.metrics import Metric, labelled_metrics
from hpl_ros.parameters.space import NamedValues, ParameterSpace
from hpl_ros.parameters.spec import DescriptionSpec, ParameterTaskSpec, TrialSpec, require_path
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult
from hpl_ros.requirements import MotionRequirements
from hpl_ros.signals import Signal, Signals
from hpl_ros.trial import NOMINAL, Trial

KIND = "parameters"
# These mean nothing on a path.
STEP_METRICS = ("Overshoot", "Relative overshoot", "Settling time")

ParameterTrial = Trial[NamedValues]


class ParameterTask:
    """A checked task. Loading one runs nothing.

    Attributes:
        name: the task file's stem.
        spec: the task file's content, less its trial.
        trial: how values are tried, or None if the task came from a record.
        folder: where the files that the trial names are.
        digest: a name for all that a study's results depend on.
        trial_digest: a name for what is run and measured, whatever the ranges; "" if unknown.
        space: the parameters by name, and their vectors.
        signals: empty if a function is to name them, until `with_signals`.
        path: the names of the outputs that are `x` and `y` on the plane, if any.
    """

    def __init__(
        self,
        name: str,
        spec: DescriptionSpec,
        trial: TrialSpec | None = None,
        folder: Path = Path(),
    ) -> None:
        self.name, self.spec, self.trial, self.folder = name, spec, trial, folder
        self.space, self.path = ParameterSpace(spec.parameters), spec.path
        # A trial's other keys, such as its timeout, may change within a study.
        ros = (
            [trial.ros.dict(include={"run", "plan"}, exclude_defaults=True)]
            if trial and trial.ros
            else []
        )
        runs = trial and [trial.python, trial.command, *ros]
        self.digest = digest([spec.dict(exclude_defaults=True), runs])
        # Two folders may each have a file of the same name.
        where = sorted({str(each.node) for each in spec.parameters}) if ros else folder.resolve()
        measured = spec.dict(include={"signals"}, exclude_defaults=True)
        self.trial_digest = digest([runs, str(where), measured]) if trial else ""
        self.signals = Signals((), ())
        if named := spec.signals:
            self._set_signals(
                Signals(
                    tuple(Signal(each.name, each.unit, "output") for each in named.outputs),
                    tuple(Signal(each.name, each.unit, "effort") for each in named.efforts),
                )
            )

    @classmethod
    def load(cls, task: str | Path) -> "ParameterTask":
        """Read a task file, or a shipped task by its name."""
        path = find_task(task)
        whole = ParameterTaskSpec.parse(read_yaml(path), str(path))
        spec = DescriptionSpec.parse(whole.copy(exclude={"trial"}).plain(), str(path))
        try:
            return cls(path.stem, spec, whole.trial, path.parent)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from None

    @classmethod
    def from_sections(cls, name: str, **sections: Any) -> "ParameterTask":
        """Return a task with no trial, given the other sections of a task file."""
        return cls(name, DescriptionSpec.parse(sections, name))

    def record(self) -> dict[str, Any]:
        """Return plain data for `from_record`. It leaves out the trial, which no record may run."""
        described = {"name": self.name, "spec": self.spec.plain(), "signals": self.signals.plain()}
        return {"kind": KIND, "digest": self.digest, "trial_digest": self.trial_digest} | described

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "ParameterTask":
        task = cls(record["name"], DescriptionSpec.parse(record["spec"], record["name"]))
        task.digest, task.trial_digest = record["digest"], record.get("trial_digest", "")
        return task.with_signals(Signals.from_plain(record["signals"]))

    def with_signals(self, signals: Signals) -> "ParameterTask":
        """Return this task with the signals that its function was found to have."""
        task = ParameterTask(self.name, self.spec, self.trial, self.folder)
        task.digest, task.trial_digest = self.digest, self.trial_digest
        task._set_signals(signals)
        return task

    def file(self, name: str) -> Path:
        """Return a path that the task file gives, which is relative to that file."""
        return self.folder / (Path.home() / name[2:] if name.startswith("~/") else name)

    def labelled(self, run: Performance, scenario: str = NOMINAL) -> Performance:
        """Return stored or received samples with their signals."""
        return replace(run, signals=self.signals)

    def checked(self, values: Mapping[str, float]) -> NamedValues:
        """Return values from outside as this task's, or say what is wrong with them."""
        entries = self.space.entries
        for name in sorted(values.keys() - entries):
            raise InvalidInput(
                f"'{name:.80}' is no parameter of the task. {choices(name, entries)}"
            )
        for name, entry in entries.items():
            if name not in values:
                raise InvalidInput(f"there is no value for '{name}'. Add one.")
            (low, high), value = entry.range, values[name]
            if not low <= value <= high or (entry.integer and value != round(value)):
                kind = "a whole number" if entry.integer else "a number"
                raise InvalidInput(f"'{name}' is {value:g}. Give {kind} from {low:g} to {high:g}.")
        return self.space.named(values)

    def requirements_like(self, run: Performance) -> MotionRequirements:
        """Return the stated requirements, for runs whose references move where this one's do."""
        moving = np.ptp(run.reference[:, self.signals.outputs], axis=0) > 0
        stated = self.spec.requirements
        return MotionRequirements(stated, self.signals, self.effort_limits, {NOMINAL: moving})

    def metrics(self, run: Performance) -> list[Metric]:
        """Return a few metrics for people to read. With no limit, saturation is not known."""
        found = labelled_metrics(self.labelled(run), self.effort_limits)
        left_out = [*STEP_METRICS * bool(self.path)]
        left_out += ["Time saturated"] * (not np.isfinite(self.effort_limits).any())
        kept = [each for each in found if each.name not in left_out]
        return [Metric("Duration", float(run.time[-1]), "s"), *kept]

    def results(self, run: Performance) -> list[RequirementResult]:
        """Return each requirement beside its value in a performance."""
        return self.requirements_like(run).results([self.labelled(run)])

    def aborted_run(self, reason: str) -> Performance:
        """Return a performance that ended before anything was recorded."""
        state, effort = (np.zeros((1, len(n))) for n in (self.signals.state, self.signals.effort))
        return Performance(np.zeros(1), state, state, effort, reason, self.signals)

    def _set_signals(self, signals: Signals) -> None:
        """Take the signals, and check the names that the path and the requirements use."""
        named = self.spec.signals.efforts if self.spec.signals else []
        limits = {each.name: each.limit for each in named if each.limit}
        self.signals = signals
        self.effort_limits = np.array([limits.get(each.name, np.inf) for each in signals.effort])
        outputs = [each.name for each in signals.state if each.role == "output"]
        try:
            if self.path:
                require_path(self.path, outputs)
        except ValueError as error:
            raise InvalidInput(str(error)) from None
        self.requirements_like(self.aborted_run(""))
        stated = self.spec.requirements
        if not signals.effort and (stated.peak_effort, stated.saturation) != (None, None):
            raise InvalidInput(
                "requirements limit an effort, but there is none. Add one to signals."
            )
        if stated.saturation is not None:
            every = [each.name for each in signals.effort]
            for name in stated.saturation if isinstance(stated.saturation, dict) else every:
                if name not in limits:
                    raise InvalidInput(
                        f"requirements.saturation needs the limit of '{name}'. "
                        "Give it a 'limit' under signals.efforts."
                    )
