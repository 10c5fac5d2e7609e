"""`hpl robot`."""

import click

from hpl_ros.cli.settings_args import settings_argument
from hpl_ros.errors import InvalidInput


@click.command("robot")
@click.argument("action", type=click.Choice(["arm", "stop", "restore"]))
@settings_argument
def command(action: str, settings: tuple[str, ...]) -> None:
    """Arm or stop the robot of a live study, as its panel does.

    \b
    robot:=rehearsal or robot:=hardware   which it is; arming needs this
    namespace:=NAME                       the study's ROS namespace; /hpl by default
    task:=TASK                            whose nodes `restore` is for

    `restore` is for a `ros` trial that has crashed. It performs the task's stop, and gives the
    nodes their own parameters back.

    This takes a second or two to find the study, so it is no emergency stop.
    """
    from hpl_ros.nodes.comm.graph import require_ros
    from hpl_ros.study.settings import Settings, assignments

    chosen = Settings.parse(assignments(settings), "settings")
    require_ros()
    if action == "restore":
        _restore(assignments(settings))
        return

    from hpl_ros.nodes.hardware.cli_client import ask_performer

    click.echo(ask_performer(action, chosen))


def _restore(given: dict[str, str]) -> None:
    from hpl_ros.nodes.ros_trial.cli_client import restore_nodes
    from hpl_ros.starters.ros_trial import load_ros_config
    from hpl_ros.study.settings import Settings

    if "task" not in given:
        raise InvalidInput("Say whose nodes to restore: hpl robot restore task:=TASK")
    chosen = Settings.parse(given, "settings")
    restored = restore_nodes(load_ros_config(chosen), chosen)
    lines = [f"Restored {node}: {values}" for node, values in restored.items()]
    click.echo("\n".join(lines) or "Stopped. The nodes have their own parameters already.")
