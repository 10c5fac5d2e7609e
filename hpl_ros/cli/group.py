"""`hpl` and its subcommands, and the one place where an error becomes a message and a status."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import click

from hpl_ros.cli import commands
from hpl_ros.errors import HplError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="hpl_ros")
def hpl() -> None:
    """Tune a robot's controller by picking the better of two performances."""


for _module in iter_modules(commands.__path__):
    hpl.add_command(import_module(f"{commands.__name__}.{_module.name}").command)


def run() -> None:
    try:
        sys.exit(hpl.main(prog_name="hpl", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        raise KeyboardInterrupt from None
    except HplError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        cause = f"Cannot use {error.filename}: {error.strerror}." if error.filename else error
        sys.exit(f"error: {cause}")
