"""Seeing at once that another of the study's nodes has died, whatever started them.

waitpid, a pidfd and a closed pipe all tell of it only when the kernel has freed the node's memory.
On a busy computer that takes 20 to 40 ms, most of what the robot may wait. /proc/PID/statm shows
that the node has no memory as soon as that begins, and so it is polled.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event

PROCESSES = Path("/proc")
POLL_PERIOD = 0.008  # seconds


def watch_siblings(
    current: Callable[[], str], stop: Callable[[str], None], done: Event, only: str = ""
) -> None:
    """Call `stop` if a node that was running when an arming began has died.

    Args:
        current: returns the name of the arming, or "" if there is none.
        only: the name of the one node to watch, if not all.
    """
    arming, siblings = "", dict[Path, str]()
    while not done.wait(POLL_PERIOD):
        if not (latest := current()):
            continue
        if latest != arming:
            arming, siblings = latest, _siblings()
        for process, name in siblings.items():
            if only in ("", name) and not _has_memory(process):
                stop(f"the {name} node has ended")


def _siblings() -> dict[Path, str]:
    """Return the name of each other node that has the very same settings as this one."""
    name, *study = _identity(PROCESSES / "self")
    found = {}
    for process in PROCESSES.glob("[0-9]*"):
        with suppress(OSError, IndexError):
            other, *its_study = _identity(process)
            if its_study == study and other != name:
                found[process] = other.decode().rpartition(".")[2]
    return found


def _has_memory(process: Path) -> bool:
    try:
        return not (process / "statm").read_bytes().startswith(b"0 ")
    except (FileNotFoundError, ProcessLookupError):
        return False


def _identity(process: Path) -> list[bytes]:
    """Return NAME, MODULE and the ARGUMENTS from `python -m MODULE NAME ARGUMENTS`."""
    words = (process / "cmdline").read_bytes().split(b"\0")
    return [words[3], words[2], *words[4:]]
