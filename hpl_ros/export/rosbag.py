"""Performances as a ROS 2 bag in MCAP, for PlotJuggler and Foxglove.

Each has a namespace of JointState topics. All begin together, so that their plots overlay.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from hpl_ros.errors import InvalidInput
from hpl_ros.export.result import closing_performances, start_and_best
from hpl_ros.performance import Performance
from hpl_ros.study.archive import Archive

JOINT_STATE = "sensor_msgs/msg/JointState"
MOST_PAIRS = 200
# The older of the two that rosbags writes, so that more distributions can read it.
BAG_VERSION: Final = 8


def write_bag(
    path: Path,
    archive: Archive,
    topics: Callable[[Performance], dict[str, tuple[Any, ...]]],
    every: bool,
) -> None:
    """Write the start, the best and the closing pair; with `every`, each pair and abort too."""
    history = archive.history
    if every and len(history.timeline.pairs) + len(history.aborts) > MOST_PAIRS:
        raise InvalidInput(
            f"A bag takes at most {MOST_PAIRS} pairs and aborts, and this study has "
            f"{len(history.timeline.pairs) + len(history.aborts):,}. Leave out --every-performance."
        )
    store = get_typestore(Stores.ROS2_HUMBLE)
    joint_state, header, time = (
        store.types[name]
        for name in (JOINT_STATE, "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
    )
    began = int(history.began) * 10**9
    with Writer(path, version=BAG_VERSION, storage_plugin=StoragePlugin.MCAP) as bag:
        for name, run in _performances(archive, every):
            stamps = (began + np.rint(run.time * 1e9).astype(np.int64)).tolist()
            for topic, (names, *columns) in topics(run).items():
                connection = bag.add_connection(f"/{name}/{topic}", JOINT_STATE, typestore=store)
                for stamp, *parts in zip(stamps, *map(np.ascontiguousarray, columns), strict=True):
                    message = joint_state(header(time(*divmod(stamp, 10**9)), ""), names, *parts)
                    bag.write(connection, stamp, store.serialize_cdr(message, JOINT_STATE))


def _performances(archive: Archive, every: bool) -> Iterator[tuple[str, Performance]]:
    history = archive.history
    start, best = start_and_best(archive)
    name = "best" if best.recorded or archive.problem.simulator else "nearest_to_best"
    yield from (("start", start.performance), (name, best.performance))
    yield from ((f"closing/{name}", run) for name, run in closing_performances(archive).items())
    if not every:
        return
    for pair in history.timeline.pairs.values():
        if pair.kind != "closing":
            names = [f"pair_{pair.number}/{side}" for side in "abcd"[: len(pair.candidates)]]
            yield from zip(names, archive.performances(pair), strict=True)
    for number, candidate in enumerate(history.aborts, 1):
        yield f"abort_{number}", archive.recall(candidate)
