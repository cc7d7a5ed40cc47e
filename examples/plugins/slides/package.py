"""An Office file: a zip of parts, which point to each other through relationships."""

import io
import posixpath
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from defusedxml import DefusedXmlException
from defusedxml.minidom import parse
from toolcrib import ToolError

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATIONS = "http://schemas.openxmlformats.org/package/2006/relationships"
TYPES = "[Content_Types].xml"

MAX_PARTS = 20_000
MAX_BYTES = 512 << 20
MAX_XML_BYTES = 8 << 20
# Only for large parts: a small picture of one colour packs this well too.
MAX_RATIO = 200


class Link(NamedTuple):
    kind: str
    part: str
    element: Element


def find(parent: Document | Element, name: str) -> list[Element]:
    """Descendants by their name without a prefix, which each file is free to choose."""
    return list(parent.getElementsByTagNameNS("*", name))


def append(parent: Element, name: str, **attributes: str) -> Element:
    """Adds a child in its parent's namespace."""
    assert parent.ownerDocument
    qualified = f"{parent.prefix}:{name}" if parent.prefix else name
    child = parent.ownerDocument.createElementNS(parent.namespaceURI, qualified)
    for key, value in attributes.items():
        child.setAttribute(key, value)
    return parent.appendChild(child)


def remove(element: Element) -> None:
    if element.parentNode:
        element.parentNode.removeChild(element)


def _key(part: str) -> str:
    return unquote(part).lower().lstrip("/")


def _links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Package:
    """Changes stay in memory until `write`. The part named "" is the package itself."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if len(entries) > MAX_PARTS or sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise BadZipFile(f"it unpacks to over {MAX_BYTES >> 20} MiB or {MAX_PARTS} parts")
        for entry in entries:
            if entry.file_size > max(MAX_XML_BYTES, entry.compress_size * MAX_RATIO):
                raise BadZipFile(f"{entry.filename} unpacks to over {MAX_RATIO} times its size")
            if entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile(f"{entry.filename} is encrypted, or packed in an unusual way")
        self.entries = {_key(entry.filename): entry for entry in entries}
        self.edited: dict[str, Document] = {}
        self.added: dict[str, str] = {}

    def __contains__(self, part: str) -> bool:
        return _key(part) in self.entries

    def read(self, part: str) -> Element:
        if document := self.edited.get(_key(part)):
            assert document.documentElement
            return document.documentElement
        if part not in self:
            raise BadZipFile(f"{part} is missing")
        entry = self.entries[_key(part)]
        if entry.file_size > MAX_XML_BYTES:
            raise BadZipFile(f"{part} is over {MAX_XML_BYTES >> 20} MiB")
        try:
            # With a size, so that an entry that understates its own is not unpacked any further.
            with self.archive.open(entry) as file:
                xml = io.BytesIO(file.read(entry.file_size))
            root = parse(xml, forbid_dtd=True).documentElement
        except (ExpatError, DefusedXmlException) as error:
            raise BadZipFile(f"{part} is not valid: {error}") from None
        assert root
        return root

    def edit(self, part: str) -> Element:
        root = self.read(part)
        assert root.ownerDocument
        self.edited[_key(part)] = root.ownerDocument
        return root

    def links(self, part: str, edit: bool = False) -> dict[str, Link]:
        """The parts that this one points to, by the relationship's id."""
        if _links_part(part) not in self:
            return {}
        links = {}
        for element in find((self.edit if edit else self.read)(_links_part(part)), "Relationship"):
            if element.getAttribute("TargetMode") != "External":
                target = posixpath.join(
                    "/", posixpath.dirname(part), element.getAttribute("Target")
                )
                kind = element.getAttribute("Type").rpartition("/")[2]
                link = Link(kind, posixpath.normpath(target).lstrip("/"), element)
                links[element.getAttribute("Id")] = link
        return links

    def link(self, part: str, kind: str, target: str) -> str:
        """Points an existing part at a new one, and returns the relationship's id."""
        name = "rId" + posixpath.basename(target).replace(".", "")
        relative = posixpath.relpath(f"/{target}", "/" + posixpath.dirname(part))
        root = self.edit(_links_part(part))
        append(root, "Relationship", Id=name, Type=f"{RELATION}/{kind}", Target=relative)
        return name

    def add(self, part: str, content_type: str, xml: str, links_xml: str) -> None:
        self.added |= {part: xml, _links_part(part): links_xml}
        append(self.edit(TYPES), "Override", PartName=f"/{part}", ContentType=content_type)

    def override(self, part: str) -> Element | None:
        """What declares this part's content type."""
        overrides = find(self.edit(TYPES), "Override")
        return next((o for o in overrides if _key(o.getAttribute("PartName")) == _key(part)), None)

    def drop_links(self, kinds: set[str]) -> None:
        """Removes every relationship of these kinds, and the parts that only they led to."""
        reached, waiting = {_key(TYPES)}, [""]
        while waiting:
            if _key(part := waiting.pop()) in reached:
                continue
            reached |= {_key(part), _key(_links_part(part))}
            links = self.links(part, edit=True)
            waiting += [link.part for link in links.values() if link.kind not in kinds]
            dropped = {name for name, link in links.items() if link.kind in kinds}
            for name in dropped:
                remove(links[name].element)
            for element in find(self.edit(part), "*") if part and dropped else []:
                if element.getAttributeNS(RELATION, "id") in dropped:
                    remove(element)
        self.entries = {key: entry for key, entry in self.entries.items() if key in reached}
        for override in find(self.edit(TYPES), "Override"):
            if override.getAttribute("PartName") not in self:
                remove(override)

    def write(self, file: BinaryIO) -> None:
        with ZipFile(file, "w", ZIP_DEFLATED) as out:
            for key, entry in self.entries.items():
                if key in self.edited:
                    out.writestr(entry.filename, self.edited[key].toxml("UTF-8", standalone=True))
                    continue
                copy = ZipInfo(entry.filename)
                # Packing photographs and films again would take long and gain nothing.
                if entry.compress_size < entry.file_size * 0.8:
                    copy.compress_type = ZIP_DEFLATED
                with self.archive.open(entry) as source, out.open(copy, "w") as target:
                    shutil.copyfileobj(source, target, 1 << 20)
            for part, xml in self.added.items():
                out.writestr(part, xml)


@contextmanager
def opened(path: Path) -> Iterator[Package]:
    try:
        with ZipFile(path) as archive:
            yield Package(archive)
    except (BadZipFile, zlib.error, EOFError) as error:
        raise ToolError(f"{path} can't be used as a .pptx or .potx template: {error}.") from None
