"""`hpl status`."""

import json

import click

from hpl_ros.cli.options import json_option


@click.command("status")
@click.argument("study")
@json_option
def command(study: str, as_json: bool) -> None:
    """Show a study's progress, its judges and its best K or parameters."""
    from hpl_ros.study.archive import Archive
    from hpl_ros.study.status import describe, status

    with Archive.read(study) as archive:
        state = status(archive)
    click.echo(json.dumps(state) if as_json else describe(state))
