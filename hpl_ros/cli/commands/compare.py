"""`hpl compare`."""

import json

import click

from hpl_ros.cli.options import json_option


@click.command("compare")
@click.argument("studies", nargs=-1, required=True, metavar="STUDY STUDY...")
@json_option
def command(studies: tuple[str, ...], as_json: bool) -> None:
    """Put the results of several studies of one robot side by side.

    All are simulated in the first study's scenarios, and held to its requirements. Studies
    with no model are compared by their recordings.
    """
    from hpl_ros.report.compare import compare_studies

    comparison = compare_studies(studies)
    click.echo(json.dumps(comparison.plain(), allow_nan=False) if as_json else str(comparison))
