"""Least squares for `outcome ~ group + period dummies + group:x`, where x depends on the period.

With each period's mean taken out (Frisch-Waugh-Lovell), this is a weighted line through the
periods' gaps between the groups. So it needs no matrices, and one pass over the rows.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import student
from table import Period

# A result this small beside the outcomes is rounding error, as when the fit is perfect.
NOISE = 1e-14


@dataclass
class Estimate:
    estimate: float
    standard_error: float
    confidence_interval: list[float]
    p_value: float
    degrees_of_freedom: int


class TooLittleData(Exception):
    pass


def has_both(period: Period) -> bool:
    return bool(period.control.outcomes and period.treated.outcomes)


def count_rows(periods: Sequence[Period]) -> int:
    return sum(len(period.control.outcomes) + len(period.treated.outcomes) for period in periods)


def fit(periods: Sequence[Period], xs: Sequence[float], confidence: float) -> Estimate:
    """The coefficient of `group:x`, with HC1 errors, or CR1 errors if the rows have clusters."""
    # A period with one group says nothing of the gap, though its rows count as observations.
    pairs = [(period, x) for period, x in zip(periods, xs, strict=True) if has_both(period)]
    xs = [x for _, x in pairs]
    if len(set(xs)) < 2:
        raise TooLittleData("it takes two periods that have both groups")
    sizes = [(len(period.control.outcomes), len(period.treated.outcomes)) for period, _ in pairs]
    means = [(fmean(p.control.outcomes), fmean(p.treated.outcomes)) for p, _ in pairs]
    weights = [control * treated / (control + treated) for control, treated in sizes]
    gaps = [treated - control for control, treated in means]
    mean_x, mean_gap = fmean(xs, weights), fmean(gaps, weights)
    spread = math.fsum(w * (x - mean_x) ** 2 for w, x in zip(weights, xs, strict=True))
    slope = math.fsum(
        w * (x - mean_x) * (gap - mean_gap) / spread
        for w, x, gap in zip(weights, xs, gaps, strict=True)
    )

    squares = 0.0
    scores: dict[int, float] = defaultdict(float)
    for (period, x), size, mean in zip(pairs, sizes, means, strict=True):
        share, level = size[1] / sum(size), fmean(mean, size)
        for cell, group in [(period.control, -share), (period.treated, 1 - share)]:
            fitted = level + group * (mean_gap + slope * (x - mean_x))
            influence = group * (x - mean_x) / spread
            if cell.clusters:
                for cluster, outcome in zip(cell.clusters, cell.outcomes, strict=True):
                    scores[cluster] += influence * (outcome - fitted)
            else:
                squares += influence**2 * math.fsum((y - fitted) ** 2 for y in cell.outcomes)

    rows = count_rows(periods)
    freedom = rows - len(periods) - 2
    if freedom < 1:
        raise TooLittleData(f"{rows} rows are too few for a standard error")
    variance = squares * rows / freedom
    if scores:
        control = {cluster for period in periods for cluster in period.control.clusters}
        treated = {cluster for period in periods for cluster in period.treated.clusters}
        if min(len(control), len(treated)) < 2:
            raise TooLittleData("each group needs two clusters or more")
        count = len(control | treated)
        correction = count / (count - 1) * (rows - 1) / freedom
        variance, freedom = math.fsum(s * s for s in scores.values()) * correction, count - 1

    noise = NOISE * max(abs(mean) for pair in means for mean in pair)
    slope, error = (value if abs(value) > noise else 0.0 for value in (slope, math.sqrt(variance)))
    margin = error * student.critical_value(1 - confidence, freedom)
    p_value = student.p_value(slope / error, freedom) if error else float(slope == 0)
    return Estimate(slope, error, [slope - margin, slope + margin], p_value, freedom)
