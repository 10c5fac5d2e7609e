"""Which nodes a run needs, and all that can be checked before any of them starts."""

from collections.abc import Mapping

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.starters.resolve import complete, resolve_play
from hpl_ros.study.settings import Settings

GUEST_SETTINGS = ("operator", "namespace", "robot")


def plan_nodes(given: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """Return complete settings, and the name of each node's module in `hpl_ros.nodes`."""
    if given.get("gains"):
        settings, starter = resolve_play(given)
        return settings, ["player", *starter.nodes(settings)]
    settings, starter = complete(given)
    return settings, ["proposer", *starter.nodes(settings), settings.judge]


def guest_settings(given: Mapping[str, str]) -> Settings:
    """Return the settings of a further operator's panel, on a study that is already running."""
    for name in given.keys() - GUEST_SETTINGS:
        hint = choices(name, GUEST_SETTINGS)
        raise InvalidInput(f"'{name}' is not a setting of a panel. {hint}")
    return Settings.parse(dict(given), "settings")
