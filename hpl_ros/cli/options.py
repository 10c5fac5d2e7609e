"""The options that several commands have."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def in_a_folder(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    """Check a file to be written now, so that a long run does not end in a mistyped name."""
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent} to write {path.name} in.")
    return path


def picture(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("name a .png, .svg or .pdf file.")
    return in_a_folder(context, option, path)
