"""Keeping login names and this machine's folders out of files that people pass on."""

import getpass
import pwd
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from xml.etree.ElementTree import tostring

from defusedxml.ElementTree import fromstring

from hpl_ros.performance import Performance
from hpl_ros.study.archive import Archive

PATH_SETTINGS = ("task", "study", "from", "gains", "oracle", "learner", "robot")
# The names that hpl_ros itself gives. They say nothing, even where they are also accounts.
ROLE_NAMES = ("operator", "oracle")
# The folders of an absolute path or of a file:// address, up to the last slash of the line.
_FOLDERS = re.compile(r"""(?<![^\s="'])(file:|~\w*|[A-Za-z]:)?[/\\].*[/\\]""")
# Links and joints refer to each other by these attributes, whose values may have slashes.
_NAME_ATTRIBUTES = ("name", "link", "joint")


class Anonymiser:
    """A study's settings, operators and messages, as other people may see them.

    An operator whose name is a login becomes "operator 1", unless `operator:=` gave that name.
    """

    def __init__(self, archive: Archive) -> None:
        history = archive.history
        paths = {key: value for key in PATH_SETTINGS if (value := history.settings.get(key))}
        self.settings = history.settings | {key: PurePath(paths[key]).name for key in paths}
        folders = {str(each) for path in paths.values() for each in PurePath(path).parents[:1]}
        folders.add(str(Path("~").expanduser()))
        self._folders = sorted((f for f in folders if re.match("/.", f)), key=len, reverse=True)

        logins = {name for f in folders for name in re.findall(r"/(?:home|Users)/([^/]+)", f)}
        names = dict.fromkeys(
            [*archive.reliability.operators, *(note.operator for _, note in history.notes)]
        )
        chosen = (*ROLE_NAMES, history.settings.get("operator"))
        hidden = [n for n in names if n not in chosen and (n in logins or _is_login(n))]
        numbered = (f"operator {number}" for number in range(1, 2 * len(names) + 1))
        self._aliases = dict(zip(hidden, (n for n in numbered if n not in names), strict=False))

    def operator(self, name: str) -> str:
        return self._aliases.get(name, name)

    def performance(self, run: Performance) -> Performance:
        return replace(run, aborted=run.aborted and self.message(run.aborted))

    def message(self, text: str) -> str:
        """Return a verdict or the reason for an abort, in which operators' names are quoted."""
        for folder in self._folders:
            text = text.replace(f"{folder}/", "")
        for name, alias in self._aliases.items():
            text = text.replace(repr(name), repr(alias))
        return text


def urdf_without_folders(urdf: str) -> str:
    """Return a URDF in which each absolute path, such as a mesh's, is only the file's name."""
    root = fromstring(urdf)
    for element in root.iter():
        element.text = element.text and _FOLDERS.sub("", element.text)
        for key, value in element.items():
            if key not in _NAME_ATTRIBUTES:
                element.set(key, _FOLDERS.sub("", value))
    return tostring(root, encoding="unicode")


def _is_login(name: str) -> bool:
    """Whether this is the current user, or any other account of this machine."""
    with suppress(KeyError, OSError):
        if name == getpass.getuser():
            return True
    with suppress(KeyError, ValueError):
        return bool(pwd.getpwnam(name))
    return False
