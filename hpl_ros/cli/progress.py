"""The progress bar of the long commands."""

from rich.console import Console
from rich.progress import Progress


def progress_bar() -> Progress:
    """Return a bar that leaves no trace, and that only a terminal shows."""
    console = Console(stderr=True)
    # Ubuntu 22.04's rich ends even a disabled bar with a blank line.
    console.quiet = not console.is_terminal
    return Progress(console=console, transient=True, disable=console.quiet)
