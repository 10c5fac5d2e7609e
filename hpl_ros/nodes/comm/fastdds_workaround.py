"""Keeping a process out of Fast DDS's shared memory, where another's death can hold it up.

To send there, a writer takes a lock that lies in the reader's port. If the reader is killed or
stopped while it has that lock, `publish` waits for a whole second (the timeout in Fast DDS's
boostconfig.hpp), and the interpreter with it. A UDP socket has no such lock.

No setting turns the transport off: on localhost rmw_fastrtps adds it by hand, whatever
FASTDDS_BUILTIN_TRANSPORTS or a profile says. But a participant that cannot size its segment goes
on with its other transports, and all else that the user has configured stays as it is.
"""

import ctypes
import logging
import os
import re
import resource
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import rclpy

log = logging.getLogger(__name__)

SEGMENTS = Path("/dev/shm")
# eprosima::fastdds::dds::Log::Flush(), since a thread of its own writes the log.
FLUSH_LOG = "_ZN8eprosima7fastdds3dds3Log5FlushEv"
EXPECTED = re.compile(r"RTPS_TRANSPORT_SHM|Unable to Register SHM|RTPS_MSG_OUT.*Function.*minit\b")


@contextmanager
def without_shared_memory() -> Iterator[None]:
    """Enter this before making any node or thread. The nodes made within share its participant."""
    rmw = rclpy.utilities.get_rmw_implementation_identifier()
    with ExitStack() as on_exit:
        if rmw.startswith("rmw_fastrtps"):
            try:
                with _failure_hidden(rmw), _no_file_may_grow():
                    first = rclpy.create_node(
                        f"_hpl_{os.getpid()}",
                        use_global_arguments=False,
                        start_parameter_services=False,
                    )
                on_exit.callback(first.destroy_node)
            except RuntimeError:
                log.warning(
                    "Fast DDS cannot start without shared memory, so another process's death may "
                    "hold this one up for a second. Give your profile a UDP or TCP transport."
                )
        yield


@contextmanager
def _no_file_may_grow() -> Iterator[None]:
    original = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, original[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original)


@contextmanager
def _failure_hidden(rmw: str) -> Iterator[None]:
    """Pass on all that Fast DDS logs but its complaints about the segment, and remove that."""
    # Whether it logs to standard output or to standard error depends on how it was built.
    (reading, writing), original = os.pipe2(os.O_NONBLOCK), {out: os.dup(out) for out in (1, 2)}
    for out in original:
        os.dup2(writing, out)
    os.close(writing)
    try:
        yield
        # Another build may lack the symbol. Its complaints may then be seen, which does no harm.
        with suppress(OSError, AttributeError):
            ctypes.CDLL(f"lib{rmw}.so")[FLUSH_LOG]()
    finally:
        for out, kept in original.items():
            os.dup2(kept, out)
            os.close(kept)
        with os.fdopen(reading, errors="replace") as pipe:
            said = pipe.read()
        sys.stderr.writelines(line for line in said.splitlines(True) if not EXPECTED.search(line))
        for name in re.findall(r"Failed to create segment (?:fast[a-z]+_)?(\w+)", said):
            for empty in SEGMENTS.glob(f"fast*_{name}"):
                empty.unlink(missing_ok=True)
