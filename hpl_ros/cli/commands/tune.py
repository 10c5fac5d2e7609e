"""`hpl tune`."""

import click

from hpl_ros.cli.settings_args import SettingsCommand, given_settings, settings_argument
from hpl_ros.errors import InvalidInput


@click.command("tune", cls=SettingsCommand)
@click.argument("task")
@settings_argument
def command(task: str, settings: tuple[str, ...]) -> None:
    """Run a study in one process, judged by an oracle, with no ROS.

    TASK is a shipped task's name or a task file.
    """
    import logging
    import shlex

    from hpl_ros.cli.progress import progress_bar
    from hpl_ros.export.atomic_write import tidied_if_unfinished
    from hpl_ros.report.page import closing_report
    from hpl_ros.starters.resolve import complete
    from hpl_ros.study.headless import start_performance, tune
    from hpl_ros.study.resume import open_study
    from hpl_ros.study.status import describe, status

    resolved, starter = complete(given_settings(task, settings), judge="oracle")
    if resolved.judge != "oracle" or resolved.live or resolved.gains:
        raise InvalidInput(
            "`hpl tune` has only an oracle and a simulated robot. "
            "Use `hpl launch` for judge:=panel, robot:=rehearsal, robot:=hardware, "
            "gains:=FILE or a `ros` trial."
        )
    with (
        open_study(resolved, starter.problem(resolved)) as study,
        tidied_if_unfinished(study.store),
        starter.runner(resolved) as runner,
    ):
        try:
            with progress_bar() as bar:
                logging.basicConfig(format="%(message)s")
                row = bar.add_task("Judging", total=resolved.judgments)
                oracle = starter.oracle(resolved, lambda: start_performance(study, runner))
                for count in tune(study, runner, oracle):
                    bar.update(row, completed=count)
        except KeyboardInterrupt:
            folder = shlex.quote(str(resolved.study))
            click.echo(f"\nStopped. To go on, add study:={folder}", err=True)
            raise click.Abort from None
        click.echo(describe(status(study.store)))
        click.echo(closing_report(study.store))
