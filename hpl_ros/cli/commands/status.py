"""`hpl status`."""

import json

import click


@click.command("status")
@click.argument("study")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(study: str, as_json: bool) -> None:
    """Show a study's progress, its judges and its best K."""
    from hpl_ros.study.chronicle import Chronicle
    from hpl_ros.study.status import describe, status

    with Chronicle.read(study) as chronicle:
        state = status(chronicle)
    click.echo(json.dumps(state) if as_json else describe(state))
