"""Changing a controller's own gains, and making sure that it gets them back."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.backup_file import BackupFile
from hpl_ros.hardware.findings import Finding, RobotStatus, listed
from hpl_ros.hardware.routes import Route

log = logging.getLogger(__name__)

RESTORE_TRIES = 3
# The shares of the largest effort limit through which an integral's clamp is closed.
CLOSING_SHARES = (*(0.5**n for n in range(1, 11)), 0.0)
CLOSING_PAUSE = 0.03  # seconds at each, and two periods more


class GainsBackup(BackupFile):
    """A file with a controller's own gains, by parameter, for as long as it may be without them.

    It belongs to the controller and to no study, so whichever run next arms the robot finds it.
    """

    def read(self) -> dict[str, float]:
        try:
            return {name: float(gain) for name, gain in self.load().items()}
        except (OSError, ValueError, TypeError) as error:
            raise InvalidInput(
                f"Cannot read the robot's own gains in {self.path}: {error}. "
                "Restart the controller, and delete that file."
            ) from None


class GainsKeeper:
    """Sets the gains that a route wants, and restores the controller's own. Its calls wait.

    Args:
        set_parameters: sets the controller's, and returns whether they read back so.
        sleep: waits for some seconds.

    Attributes:
        original: the controller's own value of each of the route's `gain_parameters`.
        changed: whether the controller may have other gains than it should be left with.
    """

    def __init__(
        self,
        route: Route,
        backup: GainsBackup,
        set_parameters: Callable[[dict[str, float]], bool],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._route, self._backup, self._set_parameters = route, backup, set_parameters
        self.original: list[float] = []
        self.changed, self._sleep = False, sleep
        self._clamps: dict[str, float] = {}

    def assess(self, status: RobotStatus, journalled: list[float] | None = None) -> list[Finding]:
        """Find the controller's own gains, and say if they are not simply its present ones."""
        names, found = self._route.gain_parameters, []
        if not names or any(name not in status.parameters for name in names):
            return []
        present, saved = [float(status.parameters[name]) for name in names], self._backup.read()
        self.original = [saved.get(*own) for own in zip(names, present, strict=True)]
        # The study was last run on another computer, and only its journal can tell.
        # An older journal has no i, which was then never changed.
        if journalled and len(journalled) <= len(names) and not self._backup.path.exists():
            self.original[: len(journalled)] = journalled
        clamps = self._route.clamps_to_close(status, self.original)
        self._clamps = {name: float(status.parameters[name]) for name in clamps}
        self._clamps |= self._saved_clamps()
        if present not in (self.original, self._route.parting_gains(self.original)):
            found.append(
                "An earlier run could not restore the controller's own gains, so this one will, on "
                f"disarming. To keep those that it has now, write {{}} in {self._backup.path}."
            )
        return [Finding("warning", text) for text in found + self._not_restored()]

    def apply(self) -> str | None:
        """Give the controller the gains that the route wants. Return why not, if that fails."""
        route, wanted = self._route, self._route.wanted_gains
        if wanted is None or wanted is route.confirmed_gains:
            return None
        if not self.changed:
            try:
                self._backup.write(self._named(self.original) | self._clamps)
            except OSError as error:
                return f"the controller's own gains could not be saved first: {error}"
            self.changed = True
        if not self._set_parameters(self._named(route.gain_values(wanted))):
            return "the controller's gains did not read back as they were set"
        route.confirmed_gains = wanted
        return None

    def restore(self) -> None:
        if not self.original:
            return
        parting = self._named(self._route.parting_gains(self.original))
        # The watchdog knows the clamps only from the file.
        with suppress(InvalidInput):
            self._clamps = self._saved_clamps()
        if self._clamps and self._set_parameters(parting):
            self._empty_integrals()
        parting |= self._clamps
        if not any(self._set_parameters(parting) for _ in range(RESTORE_TRIES)):
            log.error("The robot's own gains could NOT be restored. Set them again: %s", parting)
        else:
            for note in self._not_restored():
                log.warning("%s", note)
            # A file that outlives a full disk names the gains that the robot has anyway.
            with suppress(OSError):
                self._backup.write({})
        self.changed = False

    def _saved_clamps(self) -> dict[str, float]:
        return {name: own for name, own in self._backup.read().items() if ".i_clamp" in name}

    def _empty_integrals(self) -> None:
        """Close the clamps in steps, so that a load passes gradually to the proportional gain."""
        body = self._route.body
        for share in CLOSING_SHARES:
            most = share * float(body.limits.effort.max())
            closed = {
                name: min(abs(own), most) * (-1 if name.endswith("_min") else 1)
                for name, own in self._clamps.items()
            }
            if not self._set_parameters(closed):
                return
            self._sleep(CLOSING_PAUSE + 2 * body.dt)

    def _not_restored(self) -> list[str]:
        own, parting = map(self._named, (self.original, self._route.parting_gains(self.original)))
        kept = [f"{name} = {value:g}" for name, value in own.items() if parting[name] != value]
        text = (
            f"The controller's own gains ({listed(kept)}) cannot hold the robot. On disarming, "
            "those joints keep the starting gains instead, until the controller is restarted."
        )
        return [text] if kept else []

    def _named(self, values: list[float]) -> dict[str, float]:
        return dict(zip(self._route.gain_parameters, values, strict=True))
