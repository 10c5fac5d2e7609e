"""From what a trial recorded to a performance: named, finite, and on an even grid of time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix, Vector
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.parameters.spec import OutputSpec, SignalsSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.signals import Signal, Signals, unnamed_signals

LARGEST_VALUE = 1e12  # a signal that is larger has diverged
MOST_SAMPLES = 20_000  # a longer run is resampled to this many
EVEN_WITHIN = 1e-6  # share of the period by which even samples may be off
RATE_TOLERANCE = 0.2  # share of its travel by which a position may differ from its rate's integral

# The times in seconds, and the values, of one column. Each column may have times of its own.
Series = tuple[Vector, Vector]


def wanted_columns(signals: SignalsSpec) -> tuple[list[str], list[str]]:
    """Return the columns that a run must have, and those that it may have."""
    needed = [each.column or each.name for each in [*signals.outputs, *signals.efforts]]
    needed += [each.reference for each in signals.outputs if isinstance(each.reference, str)]
    optional = [f"{each.name}_reference" for each in signals.outputs if each.reference is None]
    return list(dict.fromkeys(needed)), optional


def from_series(
    columns: Mapping[str, Series], task: ParameterTask, aborted: str | None = None
) -> Performance:
    """Return the performance in these columns.

    It spans the time in which the outputs were recorded. Outputs and efforts are interpolated.
    A reference holds each value until the next, so that a step stays a step.
    """
    named = task.spec.signals or SignalsSpec.parse(
        {"outputs": [each.name for each in task.signals.state]}, task.name
    )
    for name in wanted_columns(named)[0]:
        if name not in columns:
            raise InvalidInput(f"there is no column '{name}'. {choices(name, columns)}")
    ordered = {name: _in_order(name, *series) for name, series in columns.items()}
    outputs = [ordered[each.column or each.name] for each in named.outputs]
    time = _even_grid([stamps for stamps, _ in outputs])

    def reference(output: OutputSpec) -> Vector:
        source = f"{output.name}_reference" if output.reference is None else output.reference
        if isinstance(source, str):
            return _held(time, *ordered[source]) if source in ordered else np.zeros(len(time))
        return np.full(len(time), source)

    state = [
        _interpolated(time, *series, each.unit)
        for series, each in zip(outputs, named.outputs, strict=True)
    ]
    effort = [_interpolated(time, *ordered[each.column or each.name]) for each in named.efforts]
    parts = (state, list(map(reference, named.outputs)), effort)
    measured, references, efforts = (
        np.reshape(part, (len(part), len(time))).T.copy() for part in parts
    )
    return _cut_at_limits(
        Performance(time - time[0], measured, references, efforts, aborted, task.signals), task
    )


def as_performance(result: Any, task: ParameterTask) -> Performance:
    """Return what a function returned, a `Performance` or columns by name, as the task's."""
    if not isinstance(result, Performance):
        return _from_mapping(result, task)
    signals, table = task.signals, result.table()
    widths = result.state.shape[1], result.effort.shape[1]
    if widths != (len(signals.state), len(signals.effort)):
        raise InvalidInput(
            f"the performance has {widths[0]} columns of state and {widths[1]} of effort, but the "
            f"task has {len(signals.state)} outputs and {len(signals.effort)} efforts. "
            "List each column under 'signals', in order."
        )
    aborted = str(result.aborted) if result.aborted else None
    if aborted and not len(table):
        return task.aborted_run(aborted)
    stamps, rows = _in_order("time", result.time, table)
    time = _even_grid([stamps])
    if time is not stamps:
        references = range(1 + widths[0], 1 + 2 * widths[0])
        units = ["s", *(each.unit for each in signals.state)] + [""] * sum(widths)
        rows = np.column_stack(
            [
                _held(time, stamps, c)
                if i in references
                else _interpolated(time, stamps, c, units[i])
                for i, c in enumerate(rows.T)
            ]
        )
    rows[:, 0] = time - time[0]
    run = Performance.from_table(rows, widths[0], aborted, signals)
    return _cut_at_limits(run, task)


def signals_of(result: Any) -> Signals:
    """Return the signals of what a function returned, for a task that names none.

    Each named column is an output. So is each column of an unnamed state, unless its second half
    is plainly the derivative of its first.
    """
    if not isinstance(result, Performance):
        names = [name for name in arrays_by_name(result)[0] if name != "time"]
        outputs = [
            n for n in names if n == (own := n.removesuffix("_reference")) or own not in names
        ]
        signals = Signals(tuple(Signal(name, "", "output") for name in outputs), ())
    else:
        signals = result.signals
        if signals == unnamed_signals(len(signals.state), len(signals.effort)) and not _has_rates(
            result
        ):
            signals = replace(
                signals, state=tuple(replace(s, role="output") for s in signals.state)
            )
    if not any(each.role == "output" for each in signals.state):
        raise InvalidInput("it returned no output to judge.")
    return signals


def _has_rates(run: Performance) -> bool:
    if run.state.shape[1] % 2 or len(run.time) < 3:
        return False
    positions, rates = np.hsplit(run.state, 2)
    integral = np.cumsum(np.diff(run.time)[:, None] * (rates[1:] + rates[:-1]) / 2, axis=0)
    miss = np.abs(positions[1:] - positions[0] - integral).max(axis=0)
    return bool((miss <= RATE_TOLERANCE * np.ptp(positions, axis=0)).all())


def arrays_by_name(result: Any) -> tuple[dict[str, Vector], str | None]:
    """Return a function's columns, each (T,), and its entry `aborted`."""
    # A pandas DataFrame is no Mapping.
    if not hasattr(result, "keys") or "time" not in result:
        raise InvalidInput(
            f"it returned {result!r:.60}. Return an hpl_ros.Performance, or a dict of columns "
            "with one named 'time'."
        )
    columns: dict[str, Any] = {}
    for name in ["time", *(name for name in result if name not in ("time", "aborted"))]:
        try:
            column = np.asarray(result[name], dtype=float)
            shape = np.shape(result["time"]) if np.ndim(result["time"]) == 1 else (-1,)
            columns[str(name)] = np.broadcast_to(column.squeeze(), shape)
        except (TypeError, ValueError):
            raise InvalidInput(f"the column '{name}' must have one number a sample.") from None
    aborted = result.get("aborted")
    if not isinstance(aborted, str):
        aborted = "the function said so" if np.any(aborted) else None
    return columns, aborted or None


def _from_mapping(result: Any, task: ParameterTask) -> Performance:
    columns, aborted = arrays_by_name(result)
    if aborted and not len(columns["time"]):
        return task.aborted_run(aborted)
    series = {name: (columns["time"], values) for name, values in columns.items()}
    return from_series(series, task, aborted)


def _in_order(name: str, time: Vector, values: Matrix) -> tuple[Vector, Matrix]:
    """Return samples by their time. Of those with the same time, the last counts."""
    if not len(time) or not np.isfinite(time).all():
        raise InvalidInput(f"'{name}' has no samples, or one whose time is not a number.")
    if (np.diff(time) > 0).all():
        return time, values
    stamps, last = np.unique(time[::-1], return_index=True)
    return stamps, values[::-1][last]


def _even_grid(stamps: list[Vector]) -> Vector:
    """Return evenly spaced times that span these, with as many samples as the fastest has."""
    fastest = max(stamps, key=len)
    first, last = min(each[0] for each in stamps), max(each[-1] for each in stamps)
    grid = np.linspace(first, last, min(len(fastest), MOST_SAMPLES))
    period = (last - first) / len(grid)
    if len(grid) == len(fastest) and (np.abs(grid - fastest) <= EVEN_WITHIN * period).all():
        return fastest
    return grid


def _interpolated(time: Vector, stamps: Vector, values: Vector, unit: str = "") -> Vector:
    if time is stamps:
        return values
    between = np.interp(time, stamps, values)
    with np.errstate(invalid="ignore"):
        # An angle that wraps from pi to -pi does not pass through zero.
        wraps = np.append(np.abs(np.diff(values)) > np.pi, False) * (unit == "rad")
    between = np.where(_held(time, stamps, wraps), _held(time, stamps, values), between)
    # Resampling must not hide a sample that is not a number.
    between[np.searchsorted(time, stamps[~np.isfinite(values)]).clip(max=len(time) - 1)] = np.nan
    return between


def _held(time: Vector, stamps: Vector, values: Vector | Mask) -> Vector:
    slack = EVEN_WITHIN * (time[-1] - time[0]) / len(time)
    return np.asarray(values[(np.searchsorted(stamps, time + slack, "right") - 1).clip(0)], float)


def _cut_at_limits(run: Performance, task: ParameterTask) -> Performance:
    """End a run at its first sample that is not finite, is absurd, or is outside its limits."""
    signals, table = run.signals, run.table()
    names = ["time", *(each.name for each in signals.state + signals.reference + signals.effort)]
    diverged = ~(np.abs(table) <= LARGEST_VALUE)
    outside = np.zeros_like(diverged)
    for column, output in enumerate(task.spec.signals.outputs if task.spec.signals else [], 1):
        if output.limits:
            low, high = output.limits
            outside[:, column] = (table[:, column] < low) | (table[:, column] > high)
    if not (diverged | outside).any():
        if len(table) < 2 and not run.aborted:
            return replace(run, aborted="only one sample was recorded")
        return run
    row, column = np.argwhere(diverged | outside)[0]
    what = f"was {table[row, column]:g}" if diverged[row, column] else "left its limits"
    reason = f"{names[column]} {what} at {table[row, 0]:.3g} s"
    kept = table[: row + (not diverged[row].any())]
    if not len(kept):
        return task.aborted_run(reason)
    return Performance.from_table(kept, len(signals.state), reason, signals)
