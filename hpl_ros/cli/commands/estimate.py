"""hpl estimate: price a study before it starts."""

import json
from dataclasses import asdict
from math import isfinite
from typing import Any

import click

_POSITIVE = click.IntRange(1, 1_000_000)
_DECIDING_SECONDS = 3.0
_USUAL_SECONDS = 15.0
_AUTO = "\n[dim](auto)"


@click.command("estimate")
@click.argument("task", required=False)
@click.option("--states", type=_POSITIVE, help="How many states, in place of a task.")
@click.option("--actuators", type=_POSITIVE, help="How many actuators, in place of a task.")
@click.option("--accuracy", default=1.0, help="The chance that the judge answers truly.")
@click.option(
    "--seconds",
    type=float,
    help="The time for a judgment. Unless given: both performances and 3, or 15 with no task.",
)
@click.option("--wage", default=60.0, help="An operator's cost, in dollars an hour.")
@click.option("--price", default=0.01, help="A judgment bought in bulk, in dollars.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(
    task: str | None,
    states: int | None,
    actuators: int | None,
    accuracy: float,
    seconds: float | None,
    wage: float,
    price: float,
    as_json: bool,
) -> None:
    """Estimate the judgments, hours and money that a study needs, in each space and learner.

    TASK is a shipped task's name or a task file.
    """
    from hpl_ros.learners.factory import chosen_learner
    from hpl_ros.needle.estimate import GOALS, estimates

    if task is not None and states is None and actuators is None:
        dimensions, usual = _from_task(task)
    elif task is None and states and actuators:
        dimensions, usual = {"qr": states + actuators, "k": states * actuators}, _USUAL_SECONDS
    else:
        raise click.UsageError("Give either a TASK, or both --states and --actuators.")
    seconds = usual if seconds is None else seconds
    if not all(isfinite(value) and value >= 0 for value in (seconds, wage, price)):
        raise click.UsageError("--seconds, --wage and --price must be numbers, 0 or more.")
    rates = {"hours": seconds / 3600, "wages": seconds / 3600 * wage, "bulk": price}
    rows = [
        {
            "space": space,
            "dimension": dimension,
            **asdict(estimate),
            "auto": estimate.learner == chosen_learner("auto", dimension),
            **{name: asdict(estimate.judgments.times(rate)) for name, rate in rates.items()},
        }
        for space, dimension in dimensions.items()
        for estimate in sorted(estimates(dimension, accuracy), key=lambda e: e.judgments.expected)
    ]
    if as_json:
        goals = {name: goal.meaning for name, goal in GOALS.items()}
        assumed = {"accuracy": accuracy, "seconds": seconds, "wage": wage, "price": price}
        click.echo(json.dumps({**assumed, "goals": goals, "estimates": rows}))
        return
    for name, goal in GOALS.items():
        _print_table(f"The {name} goal. Done means: {goal.meaning}.", name, rows)
    notes = [
        f"Assumes accuracy {accuracy:g}, {seconds:g} s a judgment, and ${wage:g} an hour or "
        f"${price:g} a judgment in bulk.",
        "Ranges hold about 8 in 10 simulated searches of those bowls. A real robot's bowl may be "
        "far narrower and need several times more, above all in k. `hpl bench` measures what a "
        "budget buys on yours.",
    ]
    if any(chosen_learner("auto", dimension) == "taste" for dimension in dimensions.values()):
        notes.append(
            "In few dimensions `auto` picks the taste learner, which learns from the motion. "
            "A bowl has no motion, so only `hpl bench` can price it."
        )
    if any(row["extrapolated"] for row in rows):
        notes.append("* Extrapolated: no run was measured at such a dimension and accuracy.")
    _console().print("\n".join(notes))


def _from_task(name: str) -> tuple[dict[str, int], float]:
    """Return the dimension of each space that the task offers, and the time for a judgment."""
    from hpl_ros.errors import InvalidInput
    from hpl_ros.robot.spaces import SPACES, make_space
    from hpl_ros.robot.task import Task

    task, dimensions = Task.load(name), {}
    for space in SPACES:
        try:
            dimensions[space] = len(make_space(task, space).start)
        except InvalidInput:
            continue
    duration = float(task.preview(task.start_gains[None])[0].time[-1])
    return dimensions, round(2 * duration + _DECIDING_SECONDS, 1)


def _console() -> Any:
    from rich.console import Console

    return Console(highlight=False)


def _print_table(title: str, goal: str, rows: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table("space", "learner", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    columns = {"judgments": "judgments", "hours": "hours", "wages": "wages, $", "bulk": "bulk, $"}
    for heading in columns.values():
        table.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        if row["goal"] == goal:
            table.add_row(
                f"{row['space']}\n[dim]d = {row['dimension']:,}",
                f"{row['learner']}{' *' * row['extrapolated']}{_AUTO * row['auto']}",
                *(_cell(**row[name]) for name in columns),
            )
    _console().print(title, table, sep="\n")


def _cell(low: float, expected: float, high: float) -> str:
    return f"{_rounded(expected, 3)}\n[dim]{_rounded(low, 2)}-{_rounded(high, 2)}"


def _rounded(value: float, figures: int) -> str:
    if isinstance(value, float) and value < 10:
        return f"{value:.2f}"
    return f"{float(f'{value:.{figures}g}'):,.15g}"
