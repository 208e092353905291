"""The per-target loops of the additive method. They see correlations only, never cells."""

import numpy as np

from .jit import kernel
from .random import bits


@kernel(fastmath=True)
def boost(
    gram: np.ndarray,
    remaining: np.ndarray,
    own: int,
    knots: int,
    n_samples: int,
    rounds: int,
    rate: float,
    draws: int,
    state: np.ndarray,
    gain: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Boost stumps. `remaining` starts as each step's correlation with the target, and follows the residual.

    A round takes the best step of `draws` random regulators, or of all if that is their number. Noise of one standard
    error stands in for subsampling rows. Adds to `gain`, the variance explained by each regulator, and `coefficients`.
    """
    n_regulators, unexplained = len(gain), 1.0
    for _ in range(rounds):
        jitter = np.sqrt(6 * max(unexplained, 0.0) / n_samples) / 65536  # scales the difference of two 16-bit draws
        chosen, best = -1, -1.0
        for draw in range(draws):
            random = bits(state)
            drawn = np.int64(((random >> np.uint64(32)) * np.uint64(n_regulators)) >> np.uint64(32))
            regulator = int(drawn) if draws < n_regulators else draw
            strongest = np.float32(0)
            for knot in range(knots):
                strongest = max(strongest, abs(remaining[np.uint64(regulator * knots + knot)]))
            low = np.int64(random & np.uint64(0xFFFFFFFF))
            score = abs(strongest + jitter * ((low >> 16) - (low & 0xFFFF)))
            if score > best and regulator != own and strongest > 0:
                chosen, best = regulator, score
        if chosen < 0:
            continue
        step = chosen * knots
        for other in range(step + 1, step + knots):
            if abs(remaining[other]) > abs(remaining[step]):
                step = other
        change = np.float32(rate * remaining[step])
        explained = change * (2 * remaining[step] - change)
        gain[chosen] += explained
        unexplained -= explained
        coefficients[step] += change
        for other in range(len(remaining)):
            remaining[other] -= change * gram[step, other]


@kernel()
def strongest_link(
    correlation: np.ndarray, skews: np.ndarray, skew: float, skip_from: int, skip_to: int
) -> tuple[float, float]:
    """The largest of a target's correlations once each is discounted for skew, and the largest as they are.

    Two genes seen in one cell each correlate perfectly if that cell is the same. Bennett's tail bound, which knows
    the two skews, gives the correlation of normal values that would be as unlikely by chance.
    """
    best = largest = 0.0
    for feature in range(len(correlation)):
        value = abs(correlation[feature])
        if value > best and not skip_from <= feature < skip_to:
            u = abs(skews[feature] * skew) * value + 1e-4
            best = max(best, value * np.sqrt(2 * ((1 + u) * np.log1p(u) - u)) / u)
            largest = max(largest, value)
    return best, largest
