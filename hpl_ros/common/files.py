"""Reading the files that users write, and finding the ones that ship with the package."""

from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node

from hpl_ros.common.schema import MOST_VALUES
from hpl_ros.errors import InvalidInput, choices

LARGEST_FILE = 2_000_000


def read_bytes(path: Path, largest: int = LARGEST_FILE) -> bytes:
    """Return a file's content, unless it is missing or over the limit of size."""
    try:
        with path.open("rb") as file:
            content = file.read(largest + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > largest:
        raise InvalidInput(f"{path} is larger than the limit of {largest:,} bytes.")
    return content


def read_yaml(path: Path) -> Any:
    """Return a file's plain data, as YAML 1.2: `1e-3` is a number, and a repeated key an error."""
    content = read_bytes(path)
    try:
        yaml = YAML(typ="safe", pure=True)
        document = yaml.compose(content)
        _limit_aliases(document, path)
        return document and yaml.constructor.construct_document(document)
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput(f"{path} is nested too deeply.") from None
    except (YAMLError, ValueError, TypeError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        raise InvalidInput(
            f"{path}{where}: {problem}. Save it as UTF-8, indent with spaces rather than tabs, "
            "and give each key once."
        ) from None


def _limit_aliases(document: Node | None, path: Path) -> None:
    """Merge keys (<<) multiply while the data is being built, before any schema could count it."""
    pending, count = [document], 0
    while pending:
        node = pending.pop()
        if isinstance(node, CollectionNode):
            count += len(node.value)
            pending += chain(*node.value) if isinstance(node, MappingNode) else node.value
        if count > MOST_VALUES:
            raise InvalidInput(
                f"{path} has more than {MOST_VALUES:,} values, counting what aliases repeat."
            )


def shipped(folder: str) -> Path:
    """Return `config` or `urdf`: beside the package in a checkout, under share/ once installed."""
    package = Path(__file__).resolve().parents[1]
    roots = [package.parent, *(prefix / "share" / "hpl_ros" for prefix in package.parents)]
    return next(root for root in roots if (root / "urdf" / "pendulum.urdf").is_file()) / folder


def find_task(task: str | Path) -> Path:
    """Return the file of a shipped task's name, or of a path."""
    names = {path.stem: path for path in sorted(shipped("config").glob("*.yaml"))}
    path = names.get(str(task), Path(task).expanduser())
    if not path.is_file():
        raise InvalidInput(
            f"'{task}' is neither a file nor a shipped task. {choices(str(task), names)}"
        )
    if path.suffix in (".urdf", ".xacro"):
        raise InvalidInput(
            f"{task} is a robot, not a task. Draft one with `hpl init`, and give its YAML file."
        )
    return path.absolute()
