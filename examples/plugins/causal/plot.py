"""The chart: each group's mean outcome by period, and where the treatment starts."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from canvas import Canvas, can_write, text_width
from table import Period

WIDTH, HEIGHT, TOP, BOTTOM, RIGHT = 1400, 840, 90, 720, 1340
PALETTE = [(255, 255, 255), (34, 34, 34), (226, 226, 226), (0, 114, 178), (213, 94, 0)]
INK, GRID, CONTROL, TREATED = 1, 2, 3, 4


def draw(periods: Sequence[Period], start: int, outcome: str, period: str) -> bytes:
    """`start` is the index of the first treated period, and the rest are the columns' names."""
    canvas = Canvas(WIDTH, HEIGHT, PALETTE)
    cells = {CONTROL: [p.control for p in periods], TREATED: [p.treated for p in periods]}
    means = {
        colour: {index: fmean(cell.outcomes) for index, cell in enumerate(row) if cell.outcomes}
        for colour, row in cells.items()
    }
    ticks = _ticks([mean for row in means.values() for mean in row.values()])
    low, high = min(ticks), max(ticks)
    left = round(100 + max(map(text_width, ticks.values())))
    spacing = (RIGHT - left) / len(periods)

    def x_of(index: float) -> float:
        return left + spacing * (index + 0.5)

    def y_of(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low)

    for value, label in ticks.items():
        y = round(y_of(value))
        canvas.line((left, y), (RIGHT, y), INK if value == low else GRID, 2)
        canvas.text((left - 14, y), label, INK, align=1)
    canvas.line((left, TOP), (left, BOTTOM), INK, 2)
    labels = [_label(p.label, f"#{index + 1}", 24) for index, p in enumerate(periods)]
    every = math.ceil((max(map(text_width, labels)) + 40) / spacing)
    for index in range(start % every, len(periods), every):
        x, half = round(x_of(index)), text_width(labels[index]) / 2
        canvas.line((x, BOTTOM), (x, BOTTOM + 10), INK, 2)
        if half <= x <= WIDTH - half:
            canvas.text((x, BOTTOM + 32), labels[index], INK, align=0.5)
    canvas.text(((left + RIGHT) // 2, HEIGHT - 36), _label(period, "period"), INK, align=0.5)
    title = f"Mean of {_label(outcome, 'the outcome')}"
    canvas.text((40, (TOP + BOTTOM) // 2), title, INK, align=0.5, upward=True)

    for y in range(TOP, BOTTOM - 12, 24):
        canvas.line((x_of(start - 0.5), y), (x_of(start - 0.5), y + 12), INK, 2)
    canvas.line((left + 420, 28), (left + 420, 40), INK, 2)
    canvas.line((left + 420, 48), (left + 420, 60), INK, 2)
    canvas.text((left + 440, 44), f"Treatment starts ({labels[start]})", INK, align=0)

    # The markers differ too, for readers who can't tell the colours apart.
    for colour, name, x, sides in [(CONTROL, "Control", 200, 4), (TREATED, "Treated", 0, 16)]:
        points = [(x_of(index), y_of(mean)) for index, mean in means[colour].items()]
        for a, b in pairwise(points):
            canvas.line(a, b, colour, 4 if spacing > 8 else 2)
        for point in [*(points if spacing > 16 else []), (left + x + 28, 44)]:
            canvas.dot(point, colour, 9, sides)
        canvas.line((left + x, 44), (left + x + 56, 44), colour, 4)
        canvas.text((left + x + 68, 44), name, INK, align=0)
    return canvas.png()


def _label(text: str, otherwise: str, longest: int = 36) -> str:
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return text if can_write(text) else otherwise


def _ticks(values: list[float]) -> dict[float, str]:
    """Round numbers that span the values, with their labels."""
    low, high = min(values), max(values)
    rough = max(high - low, abs(high) * 1e-9) / 7 or 1
    power = math.floor(math.log10(rough))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if n * 10.0**power >= rough)
    decimals = max(0, -math.floor(math.log10(step)))
    form = f",.{decimals}f" if decimals < 8 and max(-low, high) < 1e15 else ".12g"
    steps = range(math.floor(low / step - 0.1), math.ceil(high / step + 0.1) + 1)
    return {n * step: format(n * step, form) for n in steps}
