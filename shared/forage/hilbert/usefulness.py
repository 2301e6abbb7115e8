"""From observed behaviour to P(useful): the question that Melucci's entanglement model leaves open.

Each row of the usefulness-by-behaviour matrix C is the centre of a Gaussian wave packet over behaviour.
Observing x collapses the usefulness side, and the Born rule gives

    P(u | x)  ∝  P(u) exp(-(x - C_u)' S^-1 (x - C_u) / 2)

with S the spread that the rows share. Between two rows that is a logistic function of x.
Behaviours are standardised, one visit a row, with NaN where one was not observed.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Labels = NDArray[np.bool_]

# A user's habits, and their share of useful visits, count half after this many visits.
_HABIT_VISITS, _SHARE_VISITS = 20, 25
# In standard deviations, so that a tab left open overnight is only a long read.
_FARTHEST = 3


@dataclass(frozen=True)
class Scale:
    """Times and counts have long tails, so they are standardised as logarithms."""

    centre: Doubles
    spread: Doubles

    @classmethod
    def of(cls, observed: Doubles) -> Self:
        logs = np.ma.masked_invalid(_logarithm(observed))
        spread = logs.std(axis=0).filled(0)
        return cls(logs.mean(axis=0).filled(0), np.where(spread > 1e-9, spread, np.inf))

    def standardised(self, observed: Doubles) -> Doubles:
        return ((_logarithm(observed) - self.centre) / self.spread).clip(-_FARTHEST, _FARTHEST)


@dataclass(frozen=True)
class Reading:
    """What one searcher's behaviour means."""

    # The behaviour halfway between the rows, and the log-odds that each unit beyond it adds.
    even: Doubles
    slopes: Doubles
    log_odds: float

    def probabilities(self, behaviour: Doubles) -> Doubles:
        log_odds = self.log_odds + np.nan_to_num(behaviour - self.even) @ self.slopes
        return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


@dataclass(frozen=True)
class Meaning:
    """A matrix, with the useless row first, and what is needed to read it."""

    rows: Doubles
    share_useful: float
    covariance: Doubles
    # 0 to 1 for each behaviour: how far its slope stands out from chance.
    trust: Doubles

    @classmethod
    def assumed(cls, rows: Doubles, share_useful: float) -> Self:
        return cls(rows, share_useful, np.eye(rows.shape[1]), np.ones(rows.shape[1]))

    def learnt(self, behaviour: Doubles, useful: Labels, worth: float) -> "Meaning":
        """Everyone's meaning, from rated visits. This one counts as `worth` visits of each kind."""
        sums, counts = _by_usefulness(behaviour - self.rows[useful.astype(int)], useful)
        rows = self.rows + sums / (counts + worth)
        residuals = behaviour - rows[useful.astype(int)]
        scatter = np.nan_to_num(residuals).T @ np.nan_to_num(residuals)
        scatter += np.diag(np.isnan(residuals).sum(axis=0) + 2 * worth)
        covariance = scatter / (len(useful) + 2 * worth)
        # James-Stein shrinkage of each slope by its own standard error.
        precision = np.linalg.inv(covariance)
        variances = precision.diagonal() * (1 / (counts + worth)).sum(axis=0)
        trust = (1 - variances / np.maximum((precision @ (rows[1] - rows[0])) ** 2, 1e-12)).clip(min=0)
        share = (useful.sum() + 2 * worth * self.share_useful) / (len(useful) + 2 * worth)
        return Meaning(rows, float(share), covariance, trust)

    def personal(self, rated: Doubles, useful: Labels, unrated: Doubles) -> "Meaning":
        """One user's meaning: everyone's, moved as far as their own visits support."""
        usual = np.array([1 - self.share_useful, self.share_useful]) @ self.rows
        offsets = np.concatenate([rated - self.rows[useful.astype(int)], unrated - usual])
        # A slow reader is slow on everything, which takes no ratings to see.
        rows = self.rows + np.nansum(offsets, axis=0) / (np.isfinite(offsets).sum(axis=0) + _HABIT_VISITS)

        # What is left moves the rows apart or around, once it is more than chance would give.
        sums, counts = _by_usefulness(rated - rows[useful.astype(int)], useful)
        departures = sums / counts.clip(min=1)
        chi_square = (counts * departures**2 / self.covariance.diagonal()).sum()
        cells = (counts > 0).sum()
        support = max(0.0, 1 - (cells + 3 * math.sqrt(2 * cells)) / chi_square) if chi_square else 0.0
        return replace(
            self,
            rows=rows + support * departures,
            share_useful=float(useful.sum() + _SHARE_VISITS * self.share_useful)
            / (len(useful) + _SHARE_VISITS),
            trust=np.maximum(self.trust, support),
        )

    @property
    def reading(self) -> Reading:
        slopes = self.trust * np.linalg.solve(self.covariance, self.rows[1] - self.rows[0])
        return Reading(self.rows.mean(axis=0), slopes, math.log(self.share_useful / (1 - self.share_useful)))


def _by_usefulness(values: Doubles, useful: Labels) -> tuple[Doubles, Doubles]:
    """The sums and the counts of what was observed, in a row for each kind of visit."""
    kinds = np.stack([~useful, useful]).astype(float)
    return kinds @ np.nan_to_num(values), kinds @ np.isfinite(values)


def _logarithm(observed: Doubles) -> Doubles:
    return np.asarray(np.sign(observed) * np.log1p(np.abs(observed)))
