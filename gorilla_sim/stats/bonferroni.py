"""Widens intervals that are already worked out, so that a family of them holds all together 95% of the time."""

from scipy.special import ndtri

from gorilla_sim.stats.intervals import MISS, Estimate


def widening(comparisons: int) -> float:
    """How many times as far each interval must reach."""
    return float(ndtri(MISS / 2 / comparisons) / ndtri(MISS / 2))


def bonferroni(estimate: Estimate, comparisons: int) -> Estimate:
    value, low, high = estimate
    return Estimate(value, *(value + widening(comparisons) * (end - value) for end in (low, high)))
