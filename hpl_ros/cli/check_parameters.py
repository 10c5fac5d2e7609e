"""`hpl check` of a task with no model."""

import click

from hpl_ros.common.tables import text_table
from hpl_ros.errors import InvalidInput, PluginError
from hpl_ros.hardware.findings import Finding
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.survey import Survey
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.starters.local_trial import LocalTrial
from hpl_ros.starters.parameter_starter import ParameterStarter
from hpl_ros.starters.ros_trial import RosTrial
from hpl_ros.study.settings import Settings


def check_parameters(starter: ParameterStarter, settings: Settings) -> None:
    starter.check(
        settings.copy(update={} if "robot" in settings.__fields_set__ else starter.defaults())
    )
    click.echo(_parameters(starter.task))
    if isinstance(starter.trial, LocalTrial):
        _check_local(starter.trial)
    elif isinstance(starter.trial, RosTrial):
        _check_nodes(starter.trial, settings)


def print_findings(findings: list[Finding]) -> None:
    click.echo("".join(f"\n{finding.level}: {finding.text}" for finding in findings))
    if any(finding.level == "error" for finding in findings):
        raise InvalidInput("The robot cannot be armed until each error above is put right.")


def _check_nodes(trial: RosTrial, settings: Settings) -> None:
    from hpl_ros.nodes.comm.graph import require_ros

    require_ros()

    from hpl_ros.nodes.ros_trial.cli_client import check_trial

    print_findings(check_trial(trial.config(settings), settings))


def _parameters(task: ParameterTask) -> str:
    rows = [
        (
            name,
            each.node or "",
            ", ".join([each.scale, *["integer"] * each.integer]),
            *(f"{number:g}" for number in (each.start, *each.range)),
        )
        for name, each in task.space.entries.items()
    ]
    heads = ("Parameter", "node" * bool(rows[0][1]), "scale", "start", "from", "to")
    return f"{task.name}:\n{text_table(heads, rows, names=3)}"


def _check_local(trial: LocalTrial) -> None:
    problem, run = trial.surveyed()
    task = problem.task
    lines = [""] + [
        f"{role.capitalize()}s: {', '.join(names)}."
        for role in ("output", "rate", "effort")
        if (names := task.signals.names(role))
    ]
    click.echo("\n".join([*lines, *_use(trial, problem)]))
    if run.aborted:
        raise PluginError(
            f"The run with the starting values is aborted: {run.aborted}. Start from other values."
        )
    click.echo(f"\nThe start records {len(run.time):,} samples over {run.time[-1]:.3g} s.")
    click.echo("\n".join(f"  {metric}" for metric in task.metrics(run)))
    for result in task.results(run):
        click.echo(f"{'Met' if result.met else 'Missed'} by the start: {result}.")
    if not run.reference.any():
        click.echo("warning: every reference is 0, so each output is judged against 0.", err=True)


def _use(trial: LocalTrial, problem: ParameterProblem) -> list[str]:
    """Say how a study would spend runs."""
    found, workers = Survey(**problem.found), trial.workers(problem)
    took = f"{found.seconds:.3g} s" if found.seconds >= 1 else f"{1000 * found.seconds:.3g} ms"
    repeats = "repeats it" if found.repeatable else "does NOT repeat it"
    lines = [f"A run takes {took}, and the same seed {repeats}."]
    lines += ["The function is its own preview."] * problem.previews
    if problem.unjudged_runs:
        pace = f"{workers} at a time" if workers > 1 else "one at a time"
        lines += [f"Each question has {problem.unjudged_runs} more runs, unjudged, {pace}."]
    return lines + ["A question reuses a recent recording."] * problem.costly
