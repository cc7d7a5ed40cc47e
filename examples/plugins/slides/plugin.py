"""Builds a PowerPoint deck on the user's own template."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import package
import slide
from template import BODIES, MARGINS, TITLES, Layout, Template
from toolcrib import ToolError, needs, save, tool

needs(read=True, write=True)

MAX_SLIDES = 1000

TemplatePath = Annotated[Path, "A .pptx or .potx file"]


@dataclass
class LayoutSummary:
    name: str
    has_title: bool
    bodies: Annotated[list[str], "The names of its text boxes, in the order that they are filled"]


@dataclass
class Layouts:
    layouts: list[LayoutSummary]
    slides: Annotated[int, "How many slides the template already holds"]


@dataclass
class Slide:
    title: str = ""
    body: Annotated[str, "Plain text, with a line for each bullet. Indent a line to nest it"] = ""
    more_bodies: Annotated[list[str], "For a layout's other bodies"] = field(default_factory=list)
    layout: Annotated[str | None, "A layout's name. By default, one that fits"] = None


@tool(read_only=True)
def layouts(template: TemplatePath) -> Layouts:
    """Lists the layouts of a PowerPoint template, and the text that each has room for."""
    with package.opened(template) as parts:
        deck = Template(parts)
        summaries = [
            LayoutSummary(one.name, bool(one.of(TITLES)), [body.name for body in one.of(BODIES)])
            for one in deck.layouts
        ]
        return Layouts(summaries, len(deck.slide_ids()))


@tool(requires="write", destructive=True)
def build(
    template: TemplatePath,
    output: Annotated[Path, "The .pptx file to create"],
    slides: Annotated[list[Slide], "The outline", {"minItems": 1, "maxItems": MAX_SLIDES}],
    keep_slides: Annotated[bool, "Keep the template's own slides, before the new ones"] = False,
    overwrite: Annotated[bool, "Replace `output` if it exists"] = False,
) -> str:
    """Builds a PowerPoint deck on a template, from an outline.

    List the template's layouts first, and name one for the cover and for section headings.
    Long text overflows, so keep a body to about six short lines.
    """
    if output.suffix.lower() != ".pptx":
        raise ToolError("`output` must end in .pptx.")
    with package.opened(template) as parts:
        deck = Template(parts)
        old = len(deck.slide_ids())
        if old and not keep_slides and output.exists() and output.samefile(template):
            raise ToolError(
                "`output` is the template, whose slides would be lost. Choose another name, or "
                "set `keep_slides`."
            )
        pages = [_page(number, one, deck.layouts) for number, one in enumerate(slides, 1)]
        if not keep_slides:
            deck.drop_slides()
        deck.add_slides(pages)
        try:
            with save(output, overwrite=overwrite) as file:
                parts.write(file)
        except FileExistsError:
            raise ToolError(f"{output} exists. Choose another name, or set `overwrite`.") from None
    report = f"Wrote {output}. New slides: {len(pages)}."
    if old:
        fate = "kept before them" if keep_slides else "left out (`keep_slides` keeps them)"
        report += f" Slides of the template {fate}: {old}."
    return report


def _page(number: int, outline: Slide, choices: list[Layout]) -> tuple[Layout, str]:
    bodies = [outline.body, *outline.more_bodies]
    while bodies and not bodies[-1].strip():
        bodies.pop()
    try:
        layout = _choose(outline, len(bodies), choices)
        return layout, slide.xml(layout, outline.title, bodies)
    except ValueError as error:
        raise ToolError(f"Slide {number}: {error}. Nothing was written.") from None


def _choose(outline: Slide, bodies: int, choices: list[Layout]) -> Layout:
    if outline.layout:
        wanted = outline.layout.strip().casefold()
        fitting = [one for one in choices if one.name.casefold() == wanted]
    else:
        roomy = [one for one in choices if len(one.of(BODIES)) >= bodies]
        fitting = [one for one in roomy if one.of(TITLES) or not outline.title]
    if not fitting:
        cause = f"there is no layout {outline.layout!r}" if outline.layout else "no layout fits it"
        raise ValueError(f"{cause}. The layouts are: {', '.join(one.name for one in choices)}")
    return min(fitting, key=_misfit)


def _misfit(layout: Layout) -> tuple[bool, int, bool]:
    """Covers come last, then what leaves the most empty, then captions and section headings."""
    is_cover = bool(layout.of({"ctrTitle", "subTitle"}))
    return is_cover, len(layout.placeholders) - len(layout.of(MARGINS)), not layout.of({"obj"})
