"""Reading the files that users write, and finding the ones that ship with the package."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from hpl_ros.errors import InvalidInput

LARGEST_FILE = 2_000_000


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unless it is missing or over the limit of size."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > LARGEST_FILE:
        raise InvalidInput(f"{path} is larger than the limit of {LARGEST_FILE:,} bytes.")
    return content


def read_yaml(path: Path) -> Any:
    """Return a file's plain data, as YAML 1.2: `1e-3` is a number, and a repeated key an error."""
    content = read_bytes(path)
    try:
        return YAML(typ="safe", pure=True).load(content)
    except RecursionError:
        raise InvalidInput(f"{path} is nested too deeply.") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        raise InvalidInput(
            f"{path}{where}: {problem}. Save it as UTF-8, indent with spaces rather than tabs, "
            "and give each key once."
        ) from None


def shipped(folder: str) -> Path:
    """Return `config` or `urdf`: beside the package in a checkout, under share/ once installed."""
    package = Path(__file__).resolve().parent
    roots = [package.parent, *(prefix / "share" / "hpl_ros" for prefix in package.parents)]
    return next(root for root in roots if (root / "urdf" / "pendulum.urdf").is_file()) / folder
