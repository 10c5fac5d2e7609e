"""Files of ROS parameters, which rcl and the PyYAML of ROS's tools must read alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

ANY_NODE = "/**"


def write_parameters(
    path: Path, comment: str, parameters: dict[str, Any], nodes: Sequence[str] = (ANY_NODE,)
) -> None:
    """Write a comment, and then the same parameters under each node's name or pattern."""
    write_nodes(path, comment, dict.fromkeys(nodes, parameters))


def write_nodes(path: Path, comment: str, nodes: dict[str, dict[str, Any]]) -> None:
    """Write a comment, and then each node's own parameters."""
    has_lists = any(isinstance(value, list) for own in nodes.values() for value in own.values())
    data = {node: {"ros__parameters": _quoted(own)} for node, own in nodes.items()}
    write_yaml(path, comment, data, has_lists)


def write_yaml(path: Path, comment: str, data: dict[str, Any], has_lists: bool = False) -> None:
    yaml = YAML()
    # PyYAML reads YAML 1.1, in which 1e-05 is text and 1.0e-05 a number.
    yaml.version = (1, 1)
    # Lists go on one line, and a flat mapping has a line for each key.
    yaml.default_flow_style = None if has_lists else False
    yaml.width = 100
    with path.open("w", encoding="utf-8") as file:
        for line in comment.splitlines():
            # YAML allows no control character, even in a comment.
            file.write(f"# {''.join(filter(str.isprintable, line))}\n")
        yaml.dump(data, file)


def _quoted(value: Any) -> Any:
    """rcl guesses the type of a bare word, so a joint named y, on or inf would not be text."""
    if isinstance(value, dict):
        return {key: _quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_quoted(item) for item in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) else value
