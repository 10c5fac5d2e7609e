"""`hpl status`."""

import json

import click

from hpl_ros.cli.options import json_option


@click.command("status")
@click.argument("study")
@json_option
def command(study: str, as_json: bool) -> None:
    """Show a study's progress, its judges and its best K."""
    from hpl_ros.study.chronicle import Chronicle
    from hpl_ros.study.status import describe, status

    with Chronicle.read(study) as chronicle:
        state = status(chronicle)
    click.echo(json.dumps(state) if as_json else describe(state))
