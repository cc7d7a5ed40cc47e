"""A presentation's layouts, and its list of slides."""

from dataclasses import dataclass
from itertools import count
from xml.dom.minidom import Element
from xml.sax.saxutils import quoteattr
from zipfile import BadZipFile

from package import RELATION, RELATIONS, Package, append, find, remove

PRESENTATION = "http://schemas.openxmlformats.org/presentationml/2006/main"
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.{}+xml"
DECK, POTX = CONTENT_TYPE.format("presentation.main"), CONTENT_TYPE.format("template.main")

TITLES = {"title", "ctrTitle"}
BODIES = {"obj", "body", "subTitle"}
MARGINS = {"dt", "ftr", "hdr", "sldNum"}


@dataclass
class Placeholder:
    kind: str
    name: str
    text: str
    # What ties a slide's shape to this one.
    attributes: dict[str, str]
    # Its left, top, width and height, if the layout gives them.
    box: list[str]


@dataclass
class Layout:
    name: str
    part: str
    placeholders: list[Placeholder]

    def of(self, kinds: set[str]) -> list[Placeholder]:
        return [placeholder for placeholder in self.placeholders if placeholder.kind in kinds]


class Template:
    def __init__(self, package: Package) -> None:
        self.package = package
        mains = [link.part for link in package.links("").values() if link.kind == "officeDocument"]
        override = package.override(mains[0]) if mains else None
        if not override or override.getAttribute("ContentType") not in (DECK, POTX):
            raise BadZipFile("it is another kind of document, or has macros")
        override.setAttribute("ContentType", DECK)
        self.main, self.root = mains[0], package.edit(mains[0])
        if self.root.namespaceURI != PRESENTATION:
            raise BadZipFile("it is in Strict Open XML. Save it as an ordinary presentation")
        self.layouts: list[Layout] = []
        for part in self._listed(self.main, self.root, "sldMasterId"):
            master = package.read(part)
            for layout in self._listed(part, master, "sldLayoutId"):
                self.layouts.append(self._layout(layout, master))

    def _listed(self, part: str, root: Element, name: str) -> list[str]:
        links = self.package.links(part)
        ids = [element.getAttributeNS(RELATION, "id") for element in find(root, name)]
        if not set(ids) <= links.keys():
            raise BadZipFile(f"{part} lists a part that it doesn't link to")
        return [links[key].part for key in ids]

    def _layout(self, part: str, master: Element) -> Layout:
        root = self.package.read(part)
        # New slides get a footer and a number if the template has turned those on.
        switches = (find(root, "hf") + find(master, "hf"))[:1]
        on = {"ftr", "sldNum"} if switches else set()
        on = {kind for kind in on if switches[0].getAttribute(kind) not in ("0", "false")}
        placeholders = [
            placeholder
            for shape in find(root, "sp")
            if (placeholder := _placeholder(shape)) and placeholder.kind not in MARGINS - on
        ]
        # Several masters often repeat the same names.
        given = "".join(common.getAttribute("name") for common in find(root, "cSld")).strip()
        name = base = given or "Layout"
        taken, numbers = {layout.name.casefold() for layout in self.layouts}, count(2)
        while name.casefold() in taken:
            name = f"{base} ({next(numbers)})"
        return Layout(name, part, placeholders)

    def slide_ids(self) -> list[int]:
        ids = self.root.getElementsByTagNameNS(PRESENTATION, "sldId")
        return [int(element.getAttribute("id")) for element in ids]

    def drop_slides(self) -> None:
        # The thumbnail and the properties show the old slides too.
        self.package.drop_links({"slide", "thumbnail", "extended-properties"})
        for element in find(self.root, "custShowLst"):
            remove(element)
        for extension in find(self.root, "ext"):
            if find(extension, "sectionLst"):
                remove(extension)

    def add_slides(self, slides: list[tuple[Layout, str]]) -> None:
        """Appends slides, each given as its layout and its XML."""
        if not self.root.getElementsByTagNameNS(PRESENTATION, "sldIdLst"):
            sizes = find(self.root, "sldSz") + find(self.root, "notesSz")
            self.root.insertBefore(append(self.root, "sldIdLst"), sizes[0] if sizes else None)
        # The deck's own list comes first. Any others are its sections.
        deck, *sections = find(self.root, "sldIdLst")
        ids = count(max(self.slide_ids(), default=255) + 1)
        names = (f"ppt/slides/slide{number}.xml" for number in count(1))
        free = (part for part in names if part not in self.package)
        for (layout, xml), part, slide_id in zip(slides, free, ids, strict=False):
            links = (
                f'<Relationships xmlns="{RELATIONS}"><Relationship Id="rId1" '
                f'Type="{RELATION}/slideLayout" Target={quoteattr("../../" + layout.part)}/>'
                "</Relationships>"
            )
            self.package.add(part, CONTENT_TYPE.format("slide"), xml, links)
            entry = append(deck, "sldId", id=str(slide_id))
            entry.setAttribute("xmlns:r", RELATION)
            entry.setAttributeNS(RELATION, "r:id", self.package.link(self.main, "slide", part))
            for section in sections[-1:]:
                append(section, "sldId", id=str(slide_id))


def _placeholder(shape: Element) -> Placeholder | None:
    for mark in find(shape, "ph"):
        keys = filter(mark.hasAttribute, ["type", "orient", "sz", "idx"])
        texts = [node.nodeValue or "" for run in find(shape, "t") for node in run.childNodes]
        box = [
            element.getAttribute(key)
            for frame in find(shape, "xfrm")
            for name, key in [("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy")]
            for element in find(frame, name)
        ]
        return Placeholder(
            kind=mark.getAttribute("type") or "obj",
            name="".join(names.getAttribute("name") for names in find(shape, "cNvPr")),
            text="".join(texts),
            attributes={key: mark.getAttribute(key) for key in keys},
            box=box,
        )
    return None
