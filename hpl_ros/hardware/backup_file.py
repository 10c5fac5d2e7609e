"""A file under ROS_HOME that keeps what a node had before it was changed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class BackupFile:
    """`name` begins with the node's. Each ROS domain has files of its own."""

    def __init__(self, name: str) -> None:
        home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
        domain = os.environ.get("ROS_DOMAIN_ID") or 0
        self.path = home / "hpl_ros" / f"{domain}{name.replace('/', '.')}.json"

    def load(self) -> dict[str, Any]:
        """Return {} if there is no file. A bad one raises OSError, ValueError or TypeError."""
        try:
            return dict(json.loads(self.path.read_text()))
        except FileNotFoundError:
            return {}

    def write(self, content: Mapping[str, Any]) -> None:
        """Replace it whole, even if the power fails or another process does so too."""
        draft = self.path.with_suffix(f".{os.getpid()}")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w") as file:
            json.dump(content, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
