"""The XML of one slide. Position and style come from the layout."""

import re
import textwrap
from xml.sax.saxutils import escape, quoteattr

from template import BODIES, PRESENTATION, TITLES, Layout, Placeholder

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
NOT_XML = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
BULLET = re.compile(r"[-*•] +")
MAX_LEVEL = 8
FRAME = "<a:xfrm><a:off x={} y={}/><a:ext cx={} cy={}/></a:xfrm>"
# Any GUID names a field.
NUMBER = '<a:fld id="{7C1D5B0E-3A64-4F0B-9E52-6D0F4A8B2C11}" type="slidenum"><a:t>#</a:t></a:fld>'


def xml(layout: Layout, title: str, bodies: list[str]) -> str:
    """Raises ValueError if any of the text has no place on the layout."""
    if bad := NOT_XML.search("".join([title, *bodies])):
        raise ValueError(f"it has the character U+{ord(bad[0]):04X}, which a deck can't hold")
    if title and not layout.of(TITLES):
        raise ValueError(f"layout {layout.name!r} has no place for a title")
    if len(bodies) > (room := len(layout.of(BODIES))):
        raise ValueError(f"layout {layout.name!r} has room for {room} bodies, not {len(bodies)}")
    shapes, waiting = [], iter(bodies)
    for number, placeholder in enumerate(layout.placeholders, 2):
        if placeholder.kind in TITLES:
            text, title = _paragraph("<a:br/>".join(map(_run, title.splitlines()))), ""
        elif placeholder.kind in BODIES:
            text = _body(next(waiting, ""))
        else:
            margins = {"ftr": _run(placeholder.text), "sldNum": NUMBER}
            text = _paragraph(margins.get(placeholder.kind, ""))
        shapes.append(_shape(number, placeholder, text))
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
        f'<p:sld xmlns:a="{DRAWING}" xmlns:p="{PRESENTATION}"><p:cSld><p:spTree>'
        '<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>'
        f"{''.join(shapes)}</p:spTree></p:cSld>"
        "<p:clrMapOvr><a:masterClrMapping/></p:clrMapOvr></p:sld>"
    )


def _shape(number: int, placeholder: Placeholder, text: str) -> str:
    mark = " ".join(f"{key}={quoteattr(value)}" for key, value in placeholder.attributes.items())
    frame = ""
    # LibreOffice gives a layout's bodies no index, so all would inherit the place of one.
    if placeholder.kind in BODIES and "idx" not in placeholder.attributes and placeholder.box:
        frame = FRAME.format(*map(quoteattr, placeholder.box))
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="{number}" name={quoteattr(placeholder.name)}/>'
        f'<p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr><p:nvPr><p:ph {mark}/></p:nvPr></p:nvSpPr>'
        f"<p:spPr>{frame}</p:spPr><p:txBody><a:bodyPr/><a:lstStyle/>{text}</p:txBody></p:sp>"
    )


def _body(text: str) -> str:
    """A paragraph for each line, one level below the nearest line above with less indent."""
    paragraphs = []
    indents: list[int] = []
    for line in textwrap.dedent(text).rstrip().lstrip("\r\n").splitlines():
        if words := line.lstrip():
            indent = len(line[: -len(words)].expandtabs(4))
            indents = [outer for outer in indents if outer < indent] + [indent]
            if len(indents) - 1 > MAX_LEVEL:
                raise ValueError(f"{words[:40]!r} is nested over {MAX_LEVEL + 1} levels deep")
        # The layout draws its own bullets.
        bullet = BULLET.match(words)
        paragraphs.append(
            _paragraph(_run(words[bullet.end() if bullet else 0 :]), len(indents) - 1)
        )
    return "".join(paragraphs) or _paragraph("")


def _paragraph(runs: str, level: int = 0) -> str:
    return f'<a:p><a:pPr lvl="{level}"/>{runs}</a:p>' if level > 0 else f"<a:p>{runs}</a:p>"


def _run(text: str) -> str:
    return f"<a:r><a:t>{escape(text)}</a:t></a:r>" if text else ""
