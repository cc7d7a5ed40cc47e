"""Filled shapes and text, as a PNG. Pillow and Matplotlib have native code, and can't be used."""

import io
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import font_roboto  # type: ignore[import-untyped]
import png  # type: ignore[import-untyped]
from fontTools.pens.basePen import BasePen  # type: ignore[import-untyped]
from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

Point = tuple[float, float]
Outline = list[list[Point]]

TEXT_SIZE = 26


class Tracer(BasePen):  # type: ignore[misc]
    """Follows a glyph with straight lines, which at this size pass for its curves."""

    def __init__(self, glyphs: object) -> None:
        super().__init__(glyphs)
        self.outline: Outline = []

    def _moveTo(self, point: Point) -> None:
        self.outline.append([point])

    def _lineTo(self, point: Point) -> None:
        self.outline[-1].append(point)

    def _qCurveToOne(self, pull: Point, end: Point) -> None:
        (x, y) = self.outline[-1][-1]
        self._lineTo(((x + 2 * pull[0] + end[0]) / 4, (y + 2 * pull[1] + end[1]) / 4))
        self._lineTo(end)


def _load_font() -> dict[str, tuple[float, Outline]]:
    font = TTFont(font_roboto.font_files["RobotoMedium"])
    glyphs, scale = font.getGlyphSet(), TEXT_SIZE / font["head"].unitsPerEm
    loaded = {}
    for code, name in font.getBestCmap().items():
        glyphs[name].draw(tracer := Tracer(glyphs))
        outline = [[(x * scale, y * scale) for x, y in contour] for contour in tracer.outline]
        loaded[chr(code)] = (glyphs[name].width * scale, outline)
    return loaded


# This runs once, in the build, which is also the only time that the font's file can be read.
GLYPHS = _load_font()


def can_write(text: str) -> bool:
    return set(text) <= GLYPHS.keys()


def text_width(text: str) -> float:
    return sum(GLYPHS[character][0] for character in text)


class Canvas:
    """A colour is an index into the palette, whose first entry is the background."""

    def __init__(self, width: int, height: int, palette: list[tuple[int, int, int]]) -> None:
        self.width, self.palette = width, palette
        self.rows = [bytearray(width) for _ in range(height)]

    def fill(self, outline: Iterable[list[Point]], colour: int) -> None:
        crossings = defaultdict(list)
        for contour in outline:
            for (x0, y0), (x1, y1) in pairwise([*contour, contour[0]]):
                for y in range(round(min(y0, y1)), round(max(y0, y1))):
                    x = x0 + (x1 - x0) * (y + 0.5 - y0) / (y1 - y0)
                    crossings[y].append((min(max(round(x), 0), self.width), 1 if y1 > y0 else -1))
        for y, row in crossings.items():
            winding = 0
            for (left, turn), (right, _) in pairwise(sorted(row)):
                if (winding := winding + turn) and 0 <= y < len(self.rows):
                    self.rows[y][left:right] = bytes([colour]) * (right - left)

    def line(self, start: Point, end: Point, colour: int, width: float) -> None:
        (x0, y0), (x1, y1) = start, end
        angle = math.atan2(y1 - y0, x1 - x0)
        dx, dy = math.sin(angle) * width / 2, -math.cos(angle) * width / 2
        corners = [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)]
        self.fill([corners], colour)

    def dot(self, centre: Point, colour: int, radius: float, sides: int) -> None:
        (x, y), angles = centre, [math.tau * side / sides for side in range(sides)]
        self.fill([[(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles]], colour)

    def text(self, at: Point, text: str, colour: int, align: float, upward: bool = False) -> None:
        """`align` is the share of the text that lies before `at`: 0.5 centres it."""
        (x, y), along = at, -align * text_width(text)
        for character in text:
            advance, outline = GLYPHS[character]
            start, drop = round(along), round(TEXT_SIZE * 0.35)
            moved = ([(start + u, drop - v) for u, v in contour] for contour in outline)
            if upward:
                moved = ([(v, -u) for u, v in contour] for contour in moved)
            self.fill(([(x + u, y + v) for u, v in contour] for contour in moved), colour)
            along += advance

    def png(self) -> bytes:
        file = io.BytesIO()
        png.Writer(self.width, len(self.rows), palette=self.palette).write_packed(file, self.rows)
        return file.getvalue()
