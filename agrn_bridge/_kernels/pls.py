"""PLSNET's variable importance, by SIMPLS (de Jong 1993) on sums of products."""

import numpy as np

from .jit import kernel

_ROUNDING = 1e-5  # the sums are in single precision


@kernel()
def add_importances(
    gram: np.ndarray,
    cross: np.ndarray,
    squares: np.ndarray,
    drawn: np.ndarray,
    own: np.ndarray,
    n_components: int,
    weights: np.ndarray,
) -> None:
    """Add one round to `weights`, targets x all regulators.

    `gram` and each target's row of `cross` hold sums of products of the `drawn` regulators, followed by a constant 1.
    `squares` is each target's sum of squares.
    """
    size, count = len(drawn), gram[-1, -1]
    if count < 2:
        return
    scale, correlation = np.zeros(size), np.empty((size, size), np.float32)
    for i in range(size):
        variation = gram[i, i] - gram[i, -1] ** 2 / count
        if variation > _ROUNDING * gram[i, i]:
            scale[i] = variation**-0.5
    for i in range(size):
        for j in range(size):
            correlation[i, j] = (gram[i, j] - gram[i, -1] * gram[j, -1] / count) * scale[i] * scale[j]
    work = np.empty((n_components + 3, size), np.float32)
    for target in range(len(cross)):
        if squares[target] - cross[target, -1] ** 2 / count <= _ROUNDING * squares[target]:
            continue
        skipped = -1
        for i in range(size):
            work[0, i] = (cross[target, i] - gram[i, -1] * cross[target, -1] / count) * scale[i]
            if drawn[i] == own[target]:
                work[0, i], skipped = 0, i
        explained = _simpls(correlation, skipped, work)
        if explained > 0:
            for i in range(size):
                weights[target, drawn[i]] += (size - (skipped >= 0)) * work[2, i] / explained


@kernel(fastmath=True)
def _dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel(fastmath=True)
def _project_out(vector: np.ndarray, axis: np.ndarray) -> None:
    along = _dot(vector, axis)
    for i in range(len(vector)):
        vector[i] -= along * axis[i]


@kernel(fastmath=True)
def _simpls(correlation: np.ndarray, skipped: int, work: np.ndarray) -> np.float32:
    """From covariances with the target in `work[0]`, write the sum of q² w² to `work[2]`. Returns the sum of q²."""
    covariance, direction, importance, axes = work[0], work[1], work[2], work[3:]
    for i in range(len(direction)):
        direction[i], importance[i] = covariance[i], 0
    floor, explained = (10 * _ROUNDING) ** 2 * _dot(covariance, covariance), np.float32(0)
    for component in range(len(axes)):
        axis = axes[component]
        for i in range(len(axis)):
            axis[i] = _dot(correlation[i], direction) if i != skipped else 0
        length = _dot(axis, direction)  # of the component's scores, squared
        if length <= floor:
            break
        loading = _dot(covariance, direction) ** 2 / length
        explained += loading
        for i in range(len(axis)):
            importance[i] += loading / length * direction[i] ** 2
        for earlier in range(component):
            _project_out(axis, axes[earlier])
        norm = np.sqrt(_dot(axis, axis))
        if norm == 0:
            break
        for i in range(len(axis)):
            axis[i] /= norm
        for earlier in range(component, -1, -1):
            _project_out(direction, axes[earlier])
    return explained
