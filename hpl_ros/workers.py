"""A pool of processes on this machine."""

import signal
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def cores(workers: int | None, jobs: int) -> Iterator[Executor]:
    # joblib's own executor, since `Parallel` before version 1.3 returns nothing until the end.
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(
        min(workers or cpu_count(), jobs),
        # Ctrl-C reaches the whole process group, and is this process's to act on.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env=ONE_THREAD,
    )
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)
