"""Difference-in-differences on a CSV file."""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import plot
import table
from regression import Estimate, TooLittleData, count_rows, fit, has_both
from toolcrib import Content, Reply, ToolError, needs, tool

needs(read=True)

FEW_CLUSTERS = 30


@dataclass
class Analysis:
    effect: Estimate
    earlier_trend: Annotated[Estimate | None, "How the gap moved per period, before the treatment"]
    confidence: float
    standard_errors: Literal["robust (HC1)", "clustered (CR1)"]
    rows: int
    clusters: int | None
    periods_before: int
    periods_after: int
    notes: list[str]


@tool(read_only=True)
def difference_in_differences(
    path: Annotated[Path, "A CSV file with a header, and one row for each observation"],
    outcome: Annotated[str, "The column of numbers that the treatment may have changed"],
    group: Annotated[str, "The column that marks the treated group, in every period"],
    period: Annotated[str, "The column of years, dates or other periods"],
    start: Annotated[str, "The first treated period, written as in the file"],
    cluster: Annotated[str | None, "The column of units, if they have several rows each"] = None,
    treated: Annotated[str | None, "The treated group, unless it is 1, true or yes"] = None,
    confidence: Annotated[float, {"minimum": 0.5, "maximum": 0.9999}] = 0.95,
    skip_missing: Annotated[bool, "Leave out rows with no outcome, and report them"] = False,
    decimal: Annotated[Literal[".", ","] | None, "The decimal mark, if it is unclear"] = None,
    date_format: Annotated[str | None, "For dates that are unclear, such as %d/%m/%Y"] = None,
    encoding: str = "utf-8",
) -> Reply[Analysis]:
    """Estimates a treatment's effect by comparing how a treated and a control group changed.

    Gives the effect with its confidence interval, a test of the earlier trends, and a plot.

    It doesn't apply when: there is no untreated group, or no data from before the treatment; units
    start treatment at different times, or stop; the groups were already drifting apart; units were
    chosen for a recent dip or peak, or acted ahead of the treatment; the treatment spills over to
    the controls; something else hit one group at the same time; or who is in a group changes with
    the treatment. In those cases say so, and don't report the estimate as a cause.
    """
    columns = [outcome, group, period, *filter(None, [cluster])]
    panel = table.Panel(treated, date_format)
    with table.opened(path, columns, encoding) as rows:
        panel.read(rows, decimal, skip_missing)
    if len(panel.groups) < 2:
        found = ", ".join(map(repr, panel.groups.values())) or "no rows"
        raise ToolError(f"It takes a treated and a control group, and {group!r} has only: {found}.")
    keys = sorted(panel.periods)
    periods = [panel.periods[key] for key in keys]
    try:
        first = bisect_left(keys, panel.key(start.strip()))
    except ValueError as error:
        raise ToolError(f"`start`: {error}.") from None
    before, after = periods[:first], periods[first:]
    if not (any(map(has_both, before)) and any(map(has_both, after))):
        raise ToolError(
            f"Both groups need rows in a period before {start}, and in one from then on. The file "
            f"runs from {periods[0].label} to {periods[-1].label}. `group` must mark the treated "
            "group in the earlier periods too."
        )

    notes = _notes(panel, rows.header_line)
    try:
        effect = fit(periods, [0] * len(before) + [1] * len(after), confidence)
    except TooLittleData as cause:
        raise ToolError(f"The effect can't be estimated: {cause}.") from None
    try:
        trend = fit(before, range(len(before)), confidence)
        notes.insert(0, _judge(trend, confidence))
    except TooLittleData as cause:
        trend = None
        notes.insert(0, f"The earlier trends can't be checked: {cause}.")

    analysis = Analysis(
        effect=effect,
        earlier_trend=trend,
        confidence=confidence,
        standard_errors="clustered (CR1)" if cluster else "robust (HC1)",
        rows=count_rows(periods),
        clusters=len(panel.clusters) or None,
        periods_before=len(before),
        periods_after=len(after),
        notes=notes,
    )
    image = Content.image(plot.draw(periods, first, outcome, period), "image/png")
    return Reply(_summary(analysis), image, structured=analysis)


def _judge(trend: Estimate, confidence: float) -> str:
    drift = f"the gap moved by {trend.estimate:.4g} a period (p = {trend.p_value:.3g})"
    if trend.p_value < 1 - confidence:
        return f"The earlier trends differ: {drift}. Don't take the estimate as a causal effect."
    return f"No sign that the earlier trends differ: {drift}. That doesn't prove them parallel."


def _notes(panel: table.Panel, header_line: int) -> list[str]:
    notes = []
    if not panel.clusters:
        notes.append("Rows are taken as independent. If units have several rows, set `cluster`.")
    elif len(panel.clusters) < FEW_CLUSTERS:
        notes.append(f"With only {len(panel.clusters)} clusters, the interval may be too narrow.")
    if lone := [period.label for period in panel.periods.values() if not has_both(period)]:
        notes.append(f"Periods with one group, which can't inform the estimate: {_some(lone)}.")
    if panel.skipped:
        notes.append(f"Lines left out for a missing outcome: {_some(list(panel.skipped))}.")
    if header_line > 1:
        notes.append(f"The header is on line {header_line}. Nothing above it was read as data.")
    return notes


def _some(items: list[str] | list[int]) -> str:
    return ", ".join(map(str, items[:10])) + (f" ({len(items)} in all)" if items[10:] else "")


def _summary(analysis: Analysis) -> str:
    effect = analysis.effect
    low, high = effect.confidence_interval
    clusters = f" Clusters: {analysis.clusters}." if analysis.clusters else ""
    headline = (
        f"Effect: {effect.estimate:.6g}, {analysis.confidence * 100:g}% confidence interval "
        f"{low:.6g} to {high:.6g}, p = {effect.p_value:.3g}.\n"
        f"Standard error: {effect.standard_error:.6g}, {analysis.standard_errors}.\n"
        f"Rows: {analysis.rows}.{clusters} Periods: {analysis.periods_before} before the treatment, "
        f"{analysis.periods_after} after."
    )
    return "\n".join([headline, *analysis.notes])
