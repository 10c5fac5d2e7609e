"""Seeing at once that another of the study's nodes has died, whatever started them.

A starter learns of it only when the kernel has freed the node's memory, which on a busy computer
takes longer than the robot should wait. /proc shows that the node has none as soon as that begins.
"""

from contextlib import suppress
from pathlib import Path

PROCESSES = Path("/proc")


class Siblings:
    """The other nodes that are running now with the very same settings as this one."""

    def __init__(self) -> None:
        name, *study = _identity(PROCESSES / "self")
        self._memories: dict[Path, str] = {}
        for process in PROCESSES.glob("[0-9]*"):
            with suppress(OSError, IndexError):
                other, *its_study = _identity(process)
                if its_study == study and other != name:
                    self._memories[process / "statm"] = other.decode().rpartition(".")[2]

    def dead(self) -> str | None:
        """Return the name of one that has died, or None."""
        for memory, name in self._memories.items():
            with suppress(OSError):
                if not memory.read_bytes().startswith(b"0 "):
                    continue
            return name
        return None


def _identity(process: Path) -> tuple[bytes, bytes, bytes]:
    """Return NAME, MODULE and SETTINGS from `python -m MODULE NAME SETTINGS`."""
    words = (process / "cmdline").read_bytes().split(b"\0")
    return words[3], words[2], words[4]
