"""`hpl example`."""

import os

import click


@click.command("example")
@click.option(
    "--speed",
    type=click.FloatRange(0.1, 100),
    default=5.0,
    help="How much faster than real time it may run while the robot is driven.",
)
@click.option(
    "--base-only", is_flag=True, help="Leave out the follower, and publish /tf, as Nav2 needs."
)
def command(speed: float, base_only: bool) -> None:
    """Run a simulated mobile robot, and a node that makes it follow a path, until Ctrl-C.

    The shipped task diff_drive tunes that node. Only this computer can see them.
    """
    from hpl_ros.nodes.comm.graph import ON_LOCALHOST, require_ros

    require_ros()
    os.environ.update(ON_LOCALHOST)

    from hpl_ros.nodes.example.main import run_example

    then = "" if base_only else " and /path_follower. In another terminal: hpl launch diff_drive"
    click.echo(f"Running /diff_drive{then}")
    run_example(speed, follower=not base_only)
