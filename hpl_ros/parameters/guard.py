"""Runs a program, and kills its whole process group if hpl_ros dies: `python guard.py PROGRAM...`.

Its standard input is a pipe that nothing is written to, and that closes when hpl_ros ends in any
way. It imports only the standard library, so that it starts at once.
"""

import os
import signal
import subprocess
import sys
import time
from threading import Thread

GRACE = 2.0  # seconds from SIGTERM to SIGKILL
BY_SIGNAL = 128  # as in a shell, the exit status is this plus the signal's number
NOT_STARTED = 127


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    try:
        program = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, close_fds=False)
    except OSError as error:
        sys.stderr.write(f"{sys.argv[1]} cannot be run: {error.strerror}\n")
        sys.exit(NOT_STARTED)
    Thread(target=_end_with_parent, daemon=True).start()
    status = program.wait()
    # hpl_ros may have died just now, and then nothing else would end what the program left.
    if os.getppid() != int(os.environ["HPL_PARENT"]):
        os.killpg(0, signal.SIGKILL)
    sys.exit(status if status >= 0 else BY_SIGNAL - status)


if __name__ == "__main__":
    main()
