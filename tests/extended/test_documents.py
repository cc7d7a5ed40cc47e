"""`fs__cat` on what real programs write: LibreOffice, python-docx, openpyxl, ReportLab and others."""

import base64
import datetime
import io
import random
import subprocess
import zipfile
import zlib

import docx
import nbformat
import openpyxl
import pptx
import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image, ImageOps
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

# OpenDocument's flat form, from which LibreOffice writes a Word file and a PDF.
ESSAY = """<?xml version="1.0" encoding="UTF-8"?>
<office:document office:mimetype="application/vnd.oasis.opendocument.text" office:version="1.3"
 xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 xmlns:dc="http://purl.org/dc/elements/1.1/">
<office:automatic-styles><style:style style:name="two" style:family="section">
<style:section-properties><style:columns fo:column-count="2" fo:column-gap="1cm"/>
</style:section-properties></style:style></office:automatic-styles>
<office:body><office:text><text:tracked-changes>
<text:changed-region text:id="old"><text:deletion><office:change-info><dc:creator>Ada</dc:creator>
<dc:date>2027-01-04T00:00:00</dc:date></office:change-info><text:p>thirty</text:p></text:deletion>
</text:changed-region></text:tracked-changes>
<text:p>Pay on <text:change text:change-id="old"/>-day terms.<text:note text:note-class="footnote">
<text:note-citation>1</text:note-citation><text:note-body><text:p>Or sooner.</text:p></text:note-body>
</text:note></text:p><text:p>שלום עולם</text:p>
<text:section text:style-name="two" text:name="a"><text:p>{}</text:p></text:section>
</office:text></office:body></office:document>"""
COLUMNS = " ".join(f"efficient office {number}" for number in range(150))


class Reader:
    def __init__(self, home):
        self.home = home
        self.folder = home.write("project/readme", "").parent
        self.client = home.serve("--read", self.folder)

    def text(self, path):
        """All of its replies, without their notes."""
        text, arguments = "", {}
        while True:
            page = self.client.text("fs__cat", path=path, **arguments)
            body, stopped, note = page.partition("\n[Stopped ")
            text += body
            if not stopped:
                return text
            arguments = {"cursor": note.split('"')[1]}

    def error(self, path, **arguments):
        result = self.client.call("fs__cat", path=path, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]

    def image(self, path):
        """The one image of a reply, which must be within every API's limits."""
        content = self.client.call("fs__cat", path=path)["content"]
        blocks = [block for block in content if block["type"] == "image"]
        assert len(blocks) == 1, content
        image = Image.open(io.BytesIO(base64.b64decode(blocks[0]["data"])))
        image.load()
        assert image.format in ("PNG", "JPEG", "WEBP") and image.mode != "CMYK"
        assert blocks[0]["mimeType"] == Image.MIME[image.format]
        assert max(image.size) <= 2000 and len(blocks[0]["data"]) < 5_000_000
        return image.convert("RGB")

    def convert(self, path, extension):
        """Saves the file with LibreOffice, and gives the new path."""
        command = ["soffice", "--headless", "--convert-to", extension, "--outdir", "saved", path]
        subprocess.run(command, check=True, cwd=self.folder, env=self.home.env, capture_output=True)
        return f"saved/{path.rsplit('.', 1)[0]}.{extension}"


@pytest.fixture
def reader(home):
    return Reader(home)


def is_near(colour, wanted):
    return all(abs(a - b) < 12 for a, b in zip(colour, wanted, strict=True))


def test_a_word_file(reader):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.add_heading("概要", 2)
    document.add_paragraph("First", "List Number")
    document.add_paragraph("Second", "List Number")
    paragraph = document.add_paragraph("10", "List Bullet")
    paragraph.add_run("6").font.superscript = True
    document.add_comment(paragraph.runs, "Why?", author="Ada")
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Both"
    table.cell(1, 2).text = "Last"
    document.save(reader.folder / "a.docx")
    for path in ["a.docx", reader.convert("a.docx", "docx")]:
        assert reader.text(path) == (
            "## 概要\n1. First\n2. Second\n- 10^6[^comment0]\n| Both | |  |\n|  |  | Last |\n"
            "[^comment0]: Ada: Why?\n[Header] Draft\n"
        )
    assert "Word 97-2003" in reader.text(reader.convert("a.docx", "doc"))


def test_libreoffices_changes_footnotes_columns_and_ligatures(reader):
    reader.home.write("project/a.fodt", ESSAY.format(COLUMNS))
    word = reader.text(reader.convert("a.fodt", "docx"))
    assert "Pay on {--thirty--}-day terms.[^2]" in word and "[^2]: Or sooner." in word
    pdf = " ".join(reader.text(reader.convert("a.fodt", "pdf")).split())
    assert COLUMNS in pdf and "שלום עולם" in pdf


def test_a_workbook_in_each_format(reader):
    book = openpyxl.Workbook()
    book.active.append(["Día", datetime.date(2027, 1, 4), None, 0.1, 0.2, "=D1+E1", True])
    book.create_sheet("売上")["B3"] = datetime.datetime.fromisoformat("1999-12-31 23:59:58")
    book.save(reader.folder / "a.xlsx")
    assert "1\tDía\t2027-01-04\t\t0.1\t0.2\t[=D1+E1]\tTRUE\n" in reader.text("a.xlsx")
    for extension in ["xlsx", "xls", "ods"]:
        text = reader.text(reader.convert("a.xlsx", extension))
        assert "1\tDía\t2027-01-04\t\t0.1\t0.2\t0.3 [=" in text
        assert '[Sheet 2 of 2: "売上"]\n3\t\t1999-12-31 23:59:58' in text


def test_a_deck(reader):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Sales", "Up\nDown"
    slide.notes_slide.notes_text_frame.text = "Pause here"
    box = (0, 0, 3_000_000, 3_000_000)
    slide.shapes.add_table(1, 2, *box).table.cell(0, 1).text = "Cell"
    data = CategoryChartData()
    data.categories = ["Q1", "Q2", "Q3"]
    data.add_series("East", [1.5, None, 3])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *box, data)
    deck.save(reader.folder / "a.pptx")
    for path in ["a.pptx", reader.convert("a.pptx", "pptx")]:
        text = reader.text(path)
        assert text.startswith("[Slide 1 of 1]\n# Sales\nUp\nDown\n|  | Cell |\n[Chart")
        assert text.endswith(
            "| Q1 | Q2 | Q3 |\n| East | 1.5 |  | 3 |\n[Speaker notes] Pause here\n"
        )
    assert "PowerPoint 97-2003" in reader.text(reader.convert("a.pptx", "ppt"))


def test_a_pdf_has_the_words_that_pdftotext_finds(reader):
    canvas = Canvas(str(path := reader.folder / "a.pdf"))
    for page in range(60):
        for line in range(40):
            canvas.drawString(50, 780 - 14 * line, f"Page {page}, line {line}: “naïve” costs 5 €")
        canvas.showPage()
    canvas.save()
    theirs = subprocess.run(["pdftotext", path, "-"], check=True, capture_output=True, text=True)
    ours = [line for line in reader.text("a.pdf").splitlines() if not line.startswith("[Page")]
    assert " ".join(ours).split() == theirs.stdout.split()


def test_a_pdf_with_a_filled_form_and_a_japanese_font_that_is_not_embedded(reader):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    canvas = Canvas(str(reader.folder / "a.pdf"))
    canvas.setFont("HeiseiMin-W3", 12)
    canvas.drawString(50, 700, "日本語の文章")
    canvas.acroForm.textfield(name="Name", value="Zoë")
    canvas.save()
    assert reader.text("a.pdf") == "[Page 1 of 1]\n日本語の文章\n[Field Name: Zoë]\n"


def test_a_scan_and_encrypted_files_are_named_as_such(reader):
    Image.new("L", (200, 300)).save(reader.folder / "scan.pdf")
    assert "needs OCR" in reader.text("scan.pdf")
    for name, password in [("locked.pdf", "secret"), ("open.pdf", "")]:
        canvas = Canvas(str(reader.folder / name), encrypt=StandardEncryption(password, "owner"))
        canvas.drawString(50, 700, "Hello")
        canvas.save()
    assert "is encrypted" in reader.error("locked.pdf")
    assert "Hello" in reader.text("open.pdf")
    docx.Document().save(plain := io.BytesIO())
    with open(reader.folder / "locked.docx", "wb") as locked:
        OOXMLFile(plain).encrypt("secret", locked)
    assert "is encrypted" in reader.error("locked.docx")


def test_bombs_are_refused(reader):
    with zipfile.ZipFile(reader.folder / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 100_000_000)
    assert "decompression bomb" in reader.error("a.docx")
    stream = zlib.compress(zlib.compress(b" " * 100_000_000))
    reader.home.write(
        "project/a.pdf",
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]>>endobj\n3 0 obj<</Type/Page/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>" % (len(stream), stream),
    )
    assert "decompression bomb" in reader.error("a.pdf")
    objects = b"%PDF-1.5\n1 0 obj<</Type/ObjStm/Filter/FlateDecode>>stream\n"
    reader.home.write("project/a.pdf", objects + zlib.decompress(stream) + b"\nendstream endobj")
    assert "decompression bomb" in reader.error("a.pdf")


def test_a_notebooks_plot_is_scaled_too(reader):
    Image.new("RGB", (3000, 300), "red").save(png := io.BytesIO(), "PNG")
    data = {"image/png": base64.b64encode(png.getvalue()).decode()}
    for version in [3, 4]:
        output = nbformat.v4.new_output("display_data", dict(data))
        cell = nbformat.v4.new_code_cell("plot()", outputs=[output])
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), reader.folder / "a.ipynb", version)
        assert "plot()\n[Output]\n[Image 1 of this reply]" in reader.text("a.ipynb")
        assert reader.image("a.ipynb").size == (2000, 200)


@pytest.mark.parametrize(
    ("kind", "mode", "size", "options"),
    [
        ("PNG", "RGBA", (9000, 9000), {"compress_level": 1}),
        ("PNG", "P", (2560, 1440), {}),
        ("JPEG", "RGB", (8160, 6120), {}),
        ("JPEG", "L", (4032, 3024), {"progressive": True}),
        ("JPEG", "CMYK", (300, 200), {}),
        ("WEBP", "RGB", (2500, 500), {}),
        ("GIF", "P", (300, 200), {}),
        ("BMP", "RGB", (300, 200), {}),
    ],
)
def test_an_image_is_sent_whole_or_not_at_all(reader, kind, mode, size, options):
    image = Image.new("RGB", size, "white")
    image.paste("black", (0, 0, size[0] // 2, size[1]))
    image.convert(mode).save(path := reader.folder / "a", kind, **options)
    shown = reader.image("a")
    assert shown.width == min(size[0], 2000)
    assert is_near(shown.getpixel((0, 0)), (0, 0, 0))
    assert is_near(shown.getpixel((shown.width - 1, shown.height - 1)), (255, 255, 255))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    assert "damaged or incomplete" in reader.text("a")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_is_turned_as_its_exif_says(reader, kind):
    image = Image.new("RGB", (96, 64), "white")
    image.paste("black", (0, 0, 32, 32))
    for orientation in range(1, 9):
        (exif := Image.Exif())[0x112] = orientation
        image.save(path := reader.folder / "a", kind, exif=exif)
        wanted, shown = ImageOps.exif_transpose(Image.open(path)), reader.image("a")
        assert shown.size == wanted.size
        for corner in [(x, y) for x in (4, shown.width - 4) for y in (4, shown.height - 4)]:
            assert is_near(shown.getpixel(corner), wanted.getpixel(corner))


def test_a_small_image_of_many_bytes_is_compressed(reader):
    noise = random.Random(1).randbytes(2000 * 2000 * 3)
    Image.frombytes("RGB", (2000, 2000), noise).save(reader.folder / "a.png")
    assert reader.image("a.png").size == (2000, 2000)
