"""The simulator's planted network, and the gene activities that it produces. Arrays are genes x samples."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

_MOST_INPUTS = 3
_REGULATOR_TIERS = 3
_INTERACTING_SHARE = 0.3
_KNOCKED_OUT = -3.0  # in standard deviations from the usual activity
TICK = 0.5
"""The time that one step of `Circuit.advance` takes, in mean lifetimes of a transcript."""


@dataclass(frozen=True)
class Conditions:
    """What sets samples apart."""

    group: np.ndarray
    perturbed: np.ndarray
    """The regulator that is knocked out, or -1."""

    def __getitem__(self, samples: slice | np.ndarray) -> "Conditions":
        return Conditions(self.group[samples], self.perturbed[samples])


class Circuit:
    """Genes in tiers, each controlled by regulators of earlier tiers. Regulators are the first genes."""

    def __init__(
        self,
        n_genes: int,
        n_regulators: int,
        n_unregulated: int,
        n_groups: int,
        rewired: float,
        noise: float,
        rng: np.random.Generator,
    ) -> None:
        self.n_genes, self.n_regulators = n_genes, n_regulators
        bounds = np.unique([*np.ceil(np.linspace(0, n_regulators, _REGULATOR_TIERS + 1)).astype(int), n_genes])
        self.tiers = [slice(start, stop) for start, stop in pairwise(bounds)]
        self.gain = rng.uniform(0.7, 1.5, (n_regulators, 1)).astype(np.float32)
        self.threshold = rng.uniform(-0.7, 0.7, (n_regulators, 1)).astype(np.float32)
        self.phase = rng.uniform(0, 2 * np.pi, (self.tiers[0].stop, 1))

        edges = [
            (source, target)
            for tier in self.tiers[1:]
            for target in range(tier.start, min(tier.stop, n_genes - n_unregulated))
            for source in rng.choice(tier.start, min(tier.start, rng.integers(1, _MOST_INPUTS + 1)), replace=False)
        ]
        self.source, self.target = np.array(edges, int).reshape(-1, 2).T
        self.sign = rng.choice([1, -1], len(edges), p=[0.65, 0.35])
        strength = rng.uniform(0.6, 1, len(edges))
        strength *= 1.4 / np.sqrt(np.bincount(self.target, strength**2))[self.target]
        self.noise = np.ones((n_genes, 1), np.float32)
        self.noise[self.target] = noise

        # Only genes that control no others are rewired, so that no further edge differs between groups.
        special = (rng.random(len(edges)) < rewired) & (self.target >= self.tiers[-1].start) & (n_groups > 1)
        self.only_in = np.where(special, np.cumsum(special) % n_groups, -1)
        """For each edge, the one group in which it acts, or -1 if it acts in all."""

        # A gene's first two inputs may also act through their product.
        firsts = np.flatnonzero(np.diff(self.target, prepend=-1))
        firsts = firsts[np.bincount(self.target)[self.target[firsts]] > 1]
        paired = firsts[(rng.random(len(firsts)) < _INTERACTING_SHARE) & ~special[firsts] & ~special[firsts + 1]]
        self.pairs = self.source[paired], self.source[paired + 1]

        # Columns follow the rows of `_signals`: regulators, regulators within each group, products.
        self.groups = np.unique(self.only_in[special])
        copy = np.where(special, np.searchsorted(self.groups, self.only_in) + 1, 0)
        plain = n_regulators * (len(self.groups) + 1)
        weights = np.concatenate([self.sign * strength, rng.choice([-0.7, 0.7], len(paired))])
        rows = np.concatenate([self.target, self.target[paired]])
        columns = np.concatenate([self.source + copy * n_regulators, plain + np.arange(len(paired))])
        matrix = sparse.csr_array((weights, (rows, columns)), (n_genes, plain + len(paired)), dtype=np.float32)
        self.weights = [matrix[tier] for tier in self.tiers]

    def _signals(self, activity: np.ndarray, conditions: Conditions) -> np.ndarray:
        bound = np.tanh(self.gain * (activity[: self.n_regulators] - self.threshold))
        within = [bound * (conditions.group == group) for group in self.groups]
        return np.vstack([bound, *within, bound[self.pairs[0]] * bound[self.pairs[1]]])

    def _knock_out(self, activity: np.ndarray, conditions: Conditions) -> None:
        samples = np.flatnonzero(conditions.perturbed >= 0)
        activity[conditions.perturbed[samples], samples] = _KNOCKED_OUT

    def steady(self, conditions: Conditions, rng: np.random.Generator) -> np.ndarray:
        """Independent samples at rest."""
        activity = rng.standard_normal((self.n_genes, len(conditions.group)), np.float32)
        activity *= self.noise
        self._knock_out(activity, conditions)
        for tier, weights in zip(self.tiers[1:], self.weights[1:], strict=True):
            activity[tier] += weights @ self._signals(activity, conditions)
            self._knock_out(activity, conditions)
        return activity

    def advance(
        self, activity: np.ndarray, time: float, conditions: Conditions, rng: np.random.Generator
    ) -> np.ndarray:
        """One tick later: each gene has decayed towards what its regulators ask for."""
        signals = self._signals(activity, conditions)
        goal = np.vstack([weights @ signals for weights in self.weights])
        goal[self.tiers[0]] = np.sin(self.phase + time / 2)  # a stimulus that all series share
        kept = float(np.exp(-TICK))
        shocks = rng.standard_normal(activity.shape, np.float32) * self.noise
        later = kept * activity + (1 - kept) * goal + (1 - kept**2) ** 0.5 * shocks
        self._knock_out(later, conditions)
        return later
