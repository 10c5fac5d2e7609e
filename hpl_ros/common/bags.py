"""Opening a ROS 2 or ROS 1 bag, with no ROS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import DatabaseError
from typing import Any

from hpl_ros.errors import InvalidInput


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mcap", ".db3", ".bag") or path.name == "metadata.yaml"


@contextmanager
def opened_bag(path: Path) -> Iterator[Any]:
    """Yield a rosbags `AnyReader`. Damage that is found within the block is an InvalidInput."""
    from rosbags import rosbag1, rosbag2
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_typestore

    unreadable = (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError, SerdeError)
    source = path.parent if path.name == "metadata.yaml" else path
    try:
        with AnyReader([source], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
            yield bag
    except (*unreadable, OSError, DatabaseError) as error:
        raise InvalidInput(
            f"{path} cannot be read as a bag: {str(error).rstrip('.'):.200}. "
            "Name the bag's folder; if the recording was cut short, run `ros2 bag reindex`."
        ) from None
