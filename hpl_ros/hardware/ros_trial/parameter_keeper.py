"""Changing nodes' parameters for a run, and making sure that they get their own back."""

import logging
from contextlib import suppress
from typing import Any

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.backup_file import BackupFile
from hpl_ros.hardware.faults import Fault, RunFailure
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.link import GraphLink
from hpl_ros.hardware.ros_trial.steps import StepRunner

log = logging.getLogger(__name__)

RESTORE_TRIES = 2
RECONFIGURE_TIMEOUT = 10.0  # seconds a step

# ROS parameters by node, and then by name.
NodeValues = dict[str, dict[str, Any]]


class ParameterKeeper:
    """While a node has a candidate's values, a file has its `own` and those that are `tried`.

    The file belongs to the node and to no study, so whichever run comes next finds it.
    """

    def __init__(self, config: RosTrialConfig, link: GraphLink, steps: StepRunner) -> None:
        self._config, self._link, self._steps = config, link, steps
        self._files = {node: BackupFile(f"{node}.parameters") for node in config.nodes}
        self._owed: NodeValues = {}

    @property
    def unrestored(self) -> list[str]:
        """The nodes that a file says may be without their own values."""
        return [node for node in self._files if self._saved(node)]

    def present(self) -> NodeValues:
        return {node: self._link.read(node, names) for node, names in self._config.nodes.items()}

    def apply(self, wanted: NodeValues) -> None:
        for node, own in self.present().items():
            if own.keys() != wanted[node].keys():
                raise Fault(f"{node} no longer has the parameters {', '.join(wanted[node])}")
            try:
                self._files[node].write({"own": own, "tried": wanted[node]})
            except OSError as error:
                raise Fault(f"the parameters of {node} could not be saved first: {error}") from None
            self._owed[node] = own
            self._link.write(node, wanted[node])
        self._reconfigure(list(wanted), thorough=False)

    def restore(self) -> str | None:
        """Give back what `apply` or `adopt` found. Return why not, if that fails."""
        owed, self._owed = self._owed, {}
        failures = {node: why for node in owed if (why := self._write(node, owed[node]))}
        done = [node for node in owed if node not in failures]
        try:
            self._reconfigure(done, thorough=True)
        except RunFailure as failure:
            failures |= dict.fromkeys(done, str(failure))
        for node in owed.keys() - failures:
            # A file that outlives a full disk names values that the node no longer has.
            with suppress(OSError):
                self._files[node].write({})
        for node, why in failures.items():
            log.error(
                "The parameters of %s could NOT be restored (%s). They were %s. "
                "The next arming restores them, or: hpl robot restore task:=TASK",
                *(node, why, owed[node]),
            )
        return f"the parameters of {', '.join(failures)} are not restored" if failures else None

    def adopt(self, only_unchanged: bool) -> NodeValues:
        """Take on what another process has left to restore, and return it.

        With `only_unchanged`, a value that is not the one tried is left as it is: the node has
        been restarted since, or somebody has set it.
        """
        for node in self.unrestored:
            own, tried = (self._saved(node)[key] for key in ("own", "tried"))
            if only_unchanged:
                present = {k: v for name in own for k, v in self._link.read(node, [name]).items()}
                own = {name: own[name] for name in own if present.get(name) == tried.get(name)}
            self._owed[node] = own
        return dict(self._owed)

    def _saved(self, node: str) -> dict[str, Any]:
        try:
            saved = self._files[node].load()
            return saved and {key: dict(saved[key]) for key in ("own", "tried")}
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InvalidInput(
                f"Cannot read the saved parameters in {self._files[node].path}: {error}. "
                f"Restart {node}, and delete that file."
            ) from None

    def _write(self, node: str, values: dict[str, Any]) -> str | None:
        why = None
        for _ in range(RESTORE_TRIES * bool(values)):
            try:
                self._link.write(node, values)
                return None
            except RunFailure as failure:
                why = str(failure)
        return why

    def _reconfigure(self, nodes: list[str], thorough: bool) -> None:
        """No stop cuts this short, since that would leave a node inactive.

        A `thorough` one goes on after a failed step: an earlier one may have ended half way.
        """
        for node in nodes * (self._config.spec.reconfigure == "lifecycle"):
            self._link.cycle(node)
        failure = None
        for step in self._config.reconfigure * bool(nodes):
            failure = self._steps.attempt(step, RECONFIGURE_TIMEOUT)
            if failure and not thorough:
                break
        if failure:
            raise RunFailure(failure)


def leave_safe(steps: StepRunner, keeper: ParameterKeeper) -> str:
    """Stop the robot, and then restore the parameters. Return what could not be done."""
    try:
        if failure := steps.stop():
            log.error("The stop FAILED, so the robot may still be moving: %s.", failure)
            failure = f"the stop failed, so the robot may still be moving: {failure}"
    finally:
        unrestored = keeper.restore()
    return "; ".join(filter(None, [failure, unrestored]))
