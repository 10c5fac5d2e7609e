"""A user's program, in a process group of its own that never outlives hpl_ros."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread

from hpl_ros.errors import HplError
from hpl_ros.parameters import guard

KEPT_BYTES = 4000  # of the program's latest output
SHOWN_LINES = 12


class TrialFailure(HplError):
    """A trial crashed, hung or recorded nothing usable. `output` is the last that it printed."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason.rstrip("."))
        self.output = output

    @property
    def details(self) -> str:
        """The reason, and the output below it."""
        lines = "".join(f"\n  | {line}" for line in self.output.splitlines())
        return f"{self}." + f" Its last output:{lines}" * bool(lines)


class GuardedProcess:
    """It is given no input, and only its latest output is kept. No shell is involved."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", guard.__file__, *command],
            cwd=folder,
            env={
                **os.environ,
                "PYTHONUNBUFFERED": "1",
                "HPL_PARENT": str(os.getpid()),
                **environment,
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            pass_fds=pass_fds,
            start_new_session=True,
        )
        self._tail, self._lock, self._stopped = b"", Lock(), False
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def wait(self, seconds: float) -> int | None:
        """Return the exit status, or None if it is still running after this long."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def stop(self) -> None:
        """End the program, and all that it started. Any thread may call this."""
        with self._lock:
            if self._stopped:
                return
            self._stopped = True
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, number)
                # The output ends when the last process of the group does.
                self._reader.join(guard.GRACE)
            self._process.wait()
            assert self._process.stdin is not None
            self._process.stdin.close()

    def failure(self, reason: str) -> TrialFailure:
        """Stop the program, and return this reason with its last output."""
        self.stop()
        text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", self._tail.decode(errors="replace"))
        lines = ["".join(filter(str.isprintable, line)) for line in text.splitlines()]
        return TrialFailure(reason, "\n".join([*filter(str.strip, lines)][-SHOWN_LINES:]))

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while block := output.read(1 << 16):
                self._tail = (self._tail + block)[-KEPT_BYTES:]


def how_it_ended(status: int | None, timeout: float) -> str:
    """Return the words for what `GuardedProcess.wait` returned."""
    if status is None:
        return f"did not end within {timeout:g} s (trial.timeout)"
    number = -status if status < 0 else status - guard.BY_SIGNAL
    if number in list(signal.Signals):
        return f"was killed by {signal.Signals(number).name}"
    return f"exited with status {status}"
