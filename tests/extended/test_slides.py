"""The `slides` example. python-pptx reads its decks, and LibreOffice renders them."""

import io
import subprocess
import zipfile
from itertools import count

import pptx
import pytest
from python_example import error, served

TEXT = '</a:t> R&D &amp; "é" 日本 ]]> {x}'
OUTLINE = [
    {"layout": "title slide", "title": "Review", "body": "Third quarter"},
    {"title": TEXT, "body": f"- Sales\n  - North\n\t\tOslo\n  - South\r\n-5% costs\n{TEXT}"},
    {"title": "Two\nlines", "body": "Left", "more_bodies": ["Right"]},
    {"title": "Questions"},
]
SECTIONS = (
    '<p:extLst><p:ext uri="{521415D9-36F7-43E2-AB2F-B90AF26B5E84}"><s:sectionLst '
    'xmlns:s="http://schemas.microsoft.com/office/powerpoint/2010/main"><s:section name="All" '
    'id="{00000000-0000-4000-8000-000000000001}"><s:sldIdLst><s:sldId id="256"/></s:sldIdLst>'
    "</s:section></s:sectionLst></p:ext></p:extLst></p:presentation>"
)
MAIN, MASTER = "ppt/presentation.xml", "ppt/slideMasters/slideMaster1.xml"
FOLDERS = count()


class Desk:
    """A test's own folder inside the grant."""

    def __init__(self, home, client):
        self.client = client
        self.folder = home.path / "decks" / str(next(FOLDERS))
        self.folder.mkdir()
        self.template, self.output = self.folder / "my template.pptx", self.folder / "out.pptx"
        self.template.write_bytes(template())

    def build(self, slides=OUTLINE, **options):
        paths = {"template": str(self.template), "output": str(self.output)}
        return self.client.call("slides__build", slides=slides, **paths | options)

    def deck(self, slides=OUTLINE, **options):
        built = self.build(slides, **options)
        assert not built["isError"], built
        return pptx.Presentation(self.output)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served("slides", tmp_path_factory.mktemp("slides")) as server:
        yield server


@pytest.fixture
def desk(server):
    return Desk(*server)


def template(old_slide=False, edits=(), extra=()):
    deck = pptx.Presentation()
    if old_slide:
        slide = deck.slides.add_slide(deck.slide_layouts[0])
        slide.shapes.title.text = slide.notes_slide.notes_text_frame.text = "Confidential"
    deck.save(saved := io.BytesIO())
    files = parts(saved) | dict(extra)
    for name, old, new in edits:
        assert old.encode() in files[name]
        files[name] = files[name].replace(old.encode(), new.encode())
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def parts(file):
    with zipfile.ZipFile(file) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def titles(deck):
    return [slide.shapes.title.text for slide in deck.slides]


def test_it_lists_the_layouts(desk):
    listed = desk.client.call("slides__layouts", template=str(desk.template))["structuredContent"]
    layouts = {it["name"]: (it["has_title"], len(it["bodies"])) for it in listed["layouts"]}
    assert list(layouts) == [layout.name for layout in pptx.Presentation().slide_layouts]
    assert (layouts["Comparison"], layouts["Blank"], listed["slides"]) == ((True, 4), (False, 0), 0)


def test_it_fills_the_placeholders_and_text_stays_text(desk):
    deck = desk.deck()
    assert titles(deck) == ["Review", TEXT, "Two\vlines", "Questions"]
    used = [slide.slide_layout.name for slide in deck.slides]
    assert used == ["Title Slide", "Title and Content", "Two Content", "Title Only"]
    body = [(it.level, it.text) for it in deck.slides[1].placeholders[1].text_frame.paragraphs]
    assert body == [
        (0, "Sales"),
        (1, "North"),
        (2, "Oslo"),
        (1, "South"),
        (0, "-5% costs"),
        (0, TEXT),
    ]
    assert [shape.text for shape in deck.slides[2].placeholders][1:] == ["Left", "Right"]


def test_a_potx_renders_in_libreoffice_with_its_slide_numbers(desk):
    as_potx = ("[Content_Types].xml", "presentation.main", "template.main")
    numbered = (MASTER, "<p:txStyles>", '<p:hf ftr="0"/><p:txStyles>')
    potx = desk.folder / "brand.potx"
    potx.write_bytes(template(old_slide=True, edits=[as_potx, numbered]))
    desk.deck(template=str(potx))
    profile = f"-env:UserInstallation={(desk.folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "pdf", "out.pptx"]
    subprocess.run(convert, cwd=desk.folder, check=True)
    text = subprocess.check_output(["pdftotext", "out.pdf", "-"], cwd=desk.folder, text=True)
    pages = [page.split() for page in text.split("\f")[:-1]]
    assert [page[-1] for page in pages] == ["1", "2", "3", "4"]
    assert pages[0][:-1] == ["Review", "Third", "quarter"]
    assert {"R&D", "Oslo"} < set(pages[1])


def test_bodies_with_no_index_keep_their_own_places(desk):
    layout = "ppt/slideLayouts/slideLayout4.xml"
    desk.template.write_bytes(template(edits=[(layout, f' idx="{n}"', "") for n in (1, 2)]))
    _, left, right = desk.deck(OUTLINE[2:3]).slides[0].shapes
    assert left.left + left.width <= right.left


def test_a_templates_slides_leave_no_trace_unless_they_are_kept(desk):
    desk.template.write_bytes(template(True, [(MAIN, "</p:presentation>", SECTIONS)]))
    assert "Slides of the template left out" in desk.build()["content"][0]["text"]
    assert len(pptx.Presentation(desk.output).slides) == 4
    everything = b"".join(parts(desk.output).values())
    for trace in [b"Confidential", b"notesSlide", b"sectionLst", b"thumbnail"]:
        assert trace not in everything

    deck = desk.deck(keep_slides=True, overwrite=True)
    assert titles(deck)[:2] == ["Confidential", "Review"]
    assert len({slide.slide_id for slide in deck.slides}) == 5
    assert parts(desk.output)[MAIN].count(b"<s:sldId ") == 5


def test_a_deck_can_grow_in_place_but_not_lose_its_slides(desk):
    desk.deck()
    again = {"template": str(desk.output), "overwrite": True}
    assert "whose slides would be lost" in error(desk.build(**again))
    assert len(desk.deck(keep_slides=True, **again).slides) == 8


def test_a_file_is_replaced_only_when_asked_and_keeps_its_mode_and_links(desk):
    (real := desk.folder / "real.pptx").write_text("mine")
    real.chmod(0o640)
    desk.output.symlink_to(real.name)
    assert "set `overwrite`" in error(desk.build())
    assert real.read_text() == "mine"
    assert len(desk.deck(overwrite=True).slides) == 4
    assert desk.output.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_a_failure_while_writing_leaves_the_old_file_and_no_draft(desk):
    damaged = bytearray(desk.template.read_bytes())
    damaged[damaged.index(b"ppt/theme/theme1.xml") + 200] ^= 0xFF
    desk.template.write_bytes(damaged)
    desk.output.write_text("mine")
    before = desk.files()
    assert "can't be used as" in error(desk.build(overwrite=True))
    assert desk.files() == before


def test_an_unexpected_error_names_the_file_and_logs_a_traceback(server, desk):
    home, _ = server
    target = desk.folder / "absent" / "out.pptx"
    arguments = [f"template={desk.template}", f"output={target}", 'slides=[{"title":"a"}]']
    ran = home.run("call", "slides__build", *arguments)
    assert f"No such file or directory: '{target}'" in ran.stdout + ran.stderr
    assert 'plugin.py", line' in ran.stderr
    assert "with save(output, overwrite=overwrite) as file:" in ran.stderr
    assert "grant" not in ran.stdout + ran.stderr


def test_an_output_outside_the_grant_names_the_grant_that_it_needs(server, desk):
    outside = server[0].path / "out.pptx"
    assert 'write = ["FOLDER"]' in error(desk.build(output=str(outside)))
    assert not outside.exists()


@pytest.mark.parametrize(
    ("slide", "message"),
    [
        ({"layout": "Cover"}, "there is no layout 'Cover'. The layouts are: Title Slide, "),
        ({"layout": "Blank", "title": "a"}, "layout 'Blank' has no place for a title"),
        ({"layout": "Title Only", "body": "a"}, "layout 'Title Only' has room for 0 bodies, not 1"),
        ({"more_bodies": list("abcd")}, "no layout fits it"),
        ({"title": "a\x00"}, "it has the character U+0000"),
    ],
)
def test_text_with_no_place_is_refused(desk, slide, message):
    assert f"Slide 2: {message}" in error(desk.build([OUTLINE[0], slide]))
    assert not desk.output.exists()


BAD_TEMPLATES = {
    "not a zip file": lambda: b"an old .ppt",
    "times its size": lambda: template(extra={"ppt/media/a.bin": bytes(20 << 20)}),
    "20000 parts": lambda: template(extra={str(number): b"" for number in range(20_000)}),
    "DTDForbidden": lambda: template(
        edits=[(MAIN, "<p:presentation ", '<!DOCTYPE a [<!ENTITY b "c">]><p:presentation ')]
    ),
    f"{MASTER} is not valid": lambda: template(edits=[(MASTER, "</p:sldMaster>", "")]),
    "another kind of document": lambda: template(
        edits=[("[Content_Types].xml", "presentationml.presentation", "wordprocessingml.document")]
    ),
}


@pytest.mark.parametrize("cause", BAD_TEMPLATES)
def test_a_bad_template_is_refused(desk, cause):
    desk.template.write_bytes(BAD_TEMPLATES[cause]())
    assert cause in error(desk.build())
    assert not desk.output.exists()
