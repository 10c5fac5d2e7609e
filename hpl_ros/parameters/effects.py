"""Finding parameters that change nothing in the recorded signals.

A node may accept a value, read it back, and never use it. That no effect was found is too little to
go on, so each finding needs evidence that one would have been seen:

- None has an effect, if runs far from the start differ from it no more than its own repeats do,
  and that is little.
- One has none, if it was varied apart from the others, and a Gaussian process predicts the runs
  well without using it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from hpl_ros.common.arrays import Array, Matrix, Vector
from hpl_ros.performance import Performance

FEWEST_FAR_RUNS = 3
FAR = 0.1  # of a parameter's range
REPEAT_FACTOR = 2.0
NEGLIGIBLE_CHANGE = 0.005  # of a signal's size
LARGEST_NOISE = 0.15  # likewise. Repeats that differ by more could hide a real effect.
RUNS_A_PARAMETER = 3
SPARE_RUNS = 6
MOST_RUNS = 80
LEAST_VARIATION = 0.04  # a standard deviation, as a share of the range
WELL_PREDICTED = 0.8  # the leave-one-out R^2 of a feature
FEWEST_PREDICTED = 0.3  # share of the features
NO_EFFECT = 0.02  # of a feature's standard deviation over the runs
NOISE_VARIANCES = np.logspace(-3, 1, 13)  # each feature takes the likeliest
TIME_BINS = 4
ADVICE = "A node may read a parameter only when it is configured: see 'reconfigure' in the manual."


def no_effect_notice(names: Sequence[str], runs: Sequence[tuple[Vector, Performance]]) -> str:
    """Return what to tell the operator, or "". The start is the vector of zeros."""
    xs, features = np.array([x for x, _ in runs]), _features([run for _, run in runs])
    if _nothing_changes(xs, features):
        return f"No parameter shows an effect: the runs are as alike as two of the start. {ADVICE}"
    if len(runs) < RUNS_A_PARAMETER * len(names) + SPARE_RUNS or len(names) < 2:
        return ""
    unused = _unused(xs[-MOST_RUNS:], features[-MOST_RUNS:])
    if not unused:
        return ""
    listed = ", ".join(names[i] for i in unused)
    return f"No effect shows for {listed}. It may not matter in this motion. {ADVICE}"


def _features(runs: Sequence[Performance]) -> Matrix:
    """Return (runs, features): the duration, and each signal's RMS, roughness and partial means."""
    tables = [np.column_stack([run.output_error, run.effort]) for run in runs]
    sizes = np.mean([np.sqrt(np.mean(table**2, axis=0)) for table in tables], axis=0)
    rows = []
    for run, table in zip(runs, tables, strict=True):
        scaled = table / np.where(sizes > 0, sizes, 1)
        rms = [np.sqrt(np.mean(part**2, axis=0)) for part in (scaled, np.diff(scaled, axis=0))]
        bins = np.array_split(np.repeat(scaled, TIME_BINS, axis=0), TIME_BINS)
        rows.append(np.hstack([np.log(run.time[-1]), *rms, *(each.mean(axis=0) for each in bins)]))
    return np.array(rows)


def _nothing_changes(xs: Matrix, features: Matrix) -> bool:
    starts, far = features[~xs.any(axis=1)], np.abs(xs) >= FAR
    if len(starts) < 2 or far.any(axis=1).sum() < FEWEST_FAR_RUNS or far.any(axis=0).mean() < 0.5:
        return False
    changes = np.sqrt(np.mean((features - starts.mean(axis=0)) ** 2, axis=1))[far.any(axis=1)]
    repeat = np.sqrt(2 * starts.var(axis=0, ddof=1).mean())
    alike = np.clip(REPEAT_FACTOR * repeat, NEGLIGIBLE_CHANGE, LARGEST_NOISE)
    return bool(np.quantile(changes, 0.8) <= alike)


def _unused(xs: Matrix, features: Matrix) -> list[int]:
    """Fit K = exp(-sum(w (x - x')^2) / 2), with one w a parameter, by marginal likelihood."""
    ys = features[:, features.std(axis=0) > NEGLIGIBLE_CHANGE]
    if not ys.size:
        return []
    ys = (ys - ys.mean(axis=0)) / ys.std(axis=0)
    scaled = xs / np.maximum(xs.std(axis=0), LEAST_VARIATION)
    squares: Array = (scaled[:, None] - scaled) ** 2

    def solve(log_weights: Vector) -> tuple[Matrix, Matrix, Matrix, Matrix]:
        """Return K, its eigenvectors, each feature's eigenvalues with its noise, and K^-1 y."""
        kernel = np.exp(-0.5 * squares @ np.exp(log_weights))
        values, vectors = np.linalg.eigh(kernel)
        noisy, projected = values + NOISE_VARIANCES[:, None], vectors.T @ ys
        costs = (1 / noisy) @ projected**2 + np.log(noisy).sum(axis=1, keepdims=True)
        chosen = noisy[costs.argmin(axis=0)].T
        return kernel, vectors, chosen, vectors @ (projected / chosen)

    def cost(log_weights: Vector) -> tuple[float, Vector]:
        kernel, vectors, chosen, alphas = solve(log_weights)
        slope = (vectors * (1 / chosen).sum(axis=1)) @ vectors.T - alphas @ alphas.T
        gradient = -0.5 * np.exp(log_weights) * np.tensordot(slope * kernel, squares, 2)
        return float((ys * alphas).sum() + np.log(chosen).sum()) / ys.size, gradient / ys.size

    count = xs.shape[1]
    fitted = minimize(cost, np.full(count, -2.0), jac=True, bounds=[(-14, 3)] * count).x
    kernel, vectors, chosen, alphas = solve(fitted)
    left_out = alphas / (vectors**2 @ (1 / chosen))
    good = np.mean(left_out**2, axis=0) <= 1 - WELL_PREDICTED
    if good.mean() < FEWEST_PREDICTED:
        return []

    def is_unused(i: int) -> bool:
        others = np.column_stack([np.ones(len(xs)), np.delete(xs, i, axis=1)])
        own_part = xs[:, i] - others @ np.linalg.lstsq(others, xs[:, i], rcond=None)[0]
        held = squares.copy()
        held[:, :, i] = (scaled[:, i].mean() - scaled[:, i]) ** 2
        change = (np.exp(-0.5 * held @ np.exp(fitted)) - kernel) @ alphas[:, good]
        return bool(own_part.std() >= LEAST_VARIATION and change.std(axis=0).max() <= NO_EFFECT)

    return list(filter(is_unused, range(count)))
