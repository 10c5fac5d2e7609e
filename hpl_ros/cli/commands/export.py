"""`hpl export`."""

from pathlib import Path

import click


@click.command("export")
@click.argument("study")
@click.option(
    "--format",
    "formats",
    multiple=True,
    metavar="NAME",
    help="yaml, rollback, ros2_control, numpy, header, json, csv or mcap. Repeat it for "
    "several; without it, all that apply are written.",
)
@click.option(
    "--output", type=click.Path(path_type=Path), help="The folder to write in: the study's own."
)
@click.option("--every-performance", is_flag=True, help="Put every pair and abort in the bag.")
@click.option("--loser", is_flag=True, help="Write the winner that lost, and is not the result.")
@click.option("--force", is_flag=True, help="Replace files that are edited, or not this study's.")
def command(
    study: str,
    formats: tuple[str, ...],
    output: Path | None,
    every_performance: bool,
    loser: bool,
    force: bool,
) -> None:
    """Write a study's result, judgments and performances for other programs."""
    from hpl_ros.export.export import export
    from hpl_ros.study.archive import Archive

    with Archive.read(study) as archive:
        folder = output.expanduser() if output else archive.journal.folder
        done = export(archive, folder, formats, force, every_performance, loser)
        for name, paths in done.written.items():
            for path in paths:
                click.echo(f"{name:<14}{path}")
        for name, reason in done.skipped.items():
            click.echo(f"{name:<14}not written: {reason}")
        click.echo(f"\n{done.verdict}")
