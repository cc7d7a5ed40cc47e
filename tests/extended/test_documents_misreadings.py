"""`fs__cat` on documents whose bare text would mislead, or give a key away."""

import base64
import datetime
import io

import docx
import nbformat
import openpyxl
import pptx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.pdfgen.canvas import Canvas
from test_documents import Reader

KEY_LINE = base64.b64encode(b"not a real key, only the shape of one 0123456789").decode()
KEY = ["-----BEGIN PRIVATE KEY-----", *[KEY_LINE] * 50, "-----END PRIVATE KEY-----"]


@pytest.fixture
def reader(home):
    return Reader(home)


def test_a_scan_with_a_stamp_is_still_named_as_one(reader):
    Image.new("L", (20, 30)).save(picture := reader.folder / "a.png")
    canvas = Canvas(str(reader.folder / "a.pdf"), pagesize=(600, 800))
    for size in [(600, 800), (60, 80)]:
        canvas.drawImage(str(picture), 0, 0, *size)
        canvas.drawString(9, 9, "Scanned with a phone")
        canvas.showPage()
    canvas.save()
    scan, logo = reader.text("a.pdf").split("[Page 2")
    assert "needs OCR" in scan and "OCR" not in logo


def test_a_pdfs_symbol_font_gives_its_signs(reader):
    # As Word writes it, with the letter's code moved to U+F000 and on.
    codes = b"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <6D> <F06D> endbfchar"
    streams = [b"BT /F 9 Tf (m) Tj ET", codes]
    reader.home.write(
        "project/a.pdf",
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]>>endobj\n3 0 obj<</Type/Page/Contents 4 0 R"
        b"/Resources<</Font<</F<</Subtype/Type1/BaseFont/Symbol/ToUnicode 5 0 R>>>>>>>>endobj\n"
        + b"".join(
            b"%d 0 obj<</Length %d>>stream\n%b\nendstream endobj\n" % (number, len(it), it)
            for number, it in enumerate(streams, 4)
        )
        + b"trailer<</Root 1 0 R>>\n%%EOF",
    )
    assert reader.text("a.pdf") == "[Page 1 of 1]\nμ\n"


def test_a_page_that_cannot_be_unpacked_is_not_passed_off_as_blank(reader):
    reader.home.write(
        "project/a.pdf",
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]>>endobj\n3 0 obj<</Type/Page/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length 4/Filter/ASCIIHexDecode>>stream\nzzzz\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%EOF",
    )
    assert "this page is damaged" in reader.text("a.pdf")


def test_a_forms_choices_are_each_shown_once(reader):
    canvas = Canvas(str(reader.folder / "a.pdf"))
    for value in "xy":
        canvas.acroForm.radio(name="One", value=value, selected=value == "y")
    canvas.acroForm.listbox(
        name="Many", value=["a", "c"], options=list("abc"), fieldFlags="multiSelect"
    )
    for name in ["Rent", "Tax"]:
        canvas.acroForm.textfield(name=name, tooltip="Sum", value="5")
    canvas.showPage()
    canvas.save()
    fields = ["[Field One: y]", "[Field Many: a, c]", "[Field Sum: 5]", "[Field Sum: 5]"]
    assert reader.text("a.pdf").splitlines()[1:] == fields


def test_a_private_key_is_refused_wherever_the_reply_starts(reader):
    book = openpyxl.Workbook()
    for line in ["before"] * 200 + KEY + ["after"] * 200:
        book.active.append([line])
    book.save(reader.folder / "a.xlsx")
    for offset in [204, 250, -210]:
        assert "private key" in reader.error("a.xlsx", offset=offset, limit=2)
    assert reader.client.text("fs__cat", path="a.xlsx", offset=-1) == "452\tafter\n"
    canvas = Canvas(str(reader.folder / "a.pdf"))
    for page in [KEY[:5], KEY[5:], ["after"]]:
        for index, line in enumerate(page):
            canvas.drawString(9, 800 - 14 * index, line)
        canvas.showPage()
    canvas.save()
    assert "private key" in reader.error("a.pdf", cursor="page 2")
    assert "after" in reader.client.text("fs__cat", path="a.pdf", cursor="page 3")
    deck = pptx.Presentation()
    for slide in [KEY[:5], KEY[5:], ["after"]]:
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "\n".join(slide)
    deck.save(reader.folder / "a.pptx")
    assert "private key" in reader.error("a.pptx", cursor="slide 2")
    assert "after" in reader.client.text("fs__cat", path="a.pptx", cursor="slide 3")
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "\n".join(KEY)
    document.save(reader.folder / "a.docx")
    assert "private key" in reader.error("a.docx")


def run(text, settings=""):
    return f"<w:r><w:rPr>{settings}</w:rPr><w:t>{text}</w:t></w:r>"


def test_word_text_that_would_read_as_something_else(reader):
    up, down = (f'<w:vertAlign w:val="{way}script"/>' for way in ["super", "sub"])
    field = '<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{}</w:ffData></w:fldChar></w:r>'.format
    entries = '<w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/>'
    row = "<m:mr><m:e><m:r><m:t>{}</m:t></m:r></m:e><m:e><m:r><m:t>{}</m:t></m:r></m:e></m:mr>"
    item = '<w:pPr><w:pStyle w:val="ListNumber"/><w:rPr>{}</w:rPr></w:pPr>'.format
    paragraphs = {
        "5μg": run(5) + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"),
        "6µ\xa0g": run(6) + run("µ\xa0", '<w:rFonts w:ascii="Symbol"/>') + run("g"),
        "≥☑": '<w:r><w:sym w:font="Symbol" w:char="F0B3"/>'
        '<w:sym w:font="Wingdings" w:char="F0FE"/></w:r>',
        "10^–12": run(10) + run("–", up) + run(1, up) + run(2, up),
        "2^n,1st": run(2) + run("n", up) + run(",1") + run("st", up),
        "101_2,H2O": run(101) + run(2, down) + run(",H") + run(2, down) + run("O"),
        "☒☐Yes": field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')
        + field('<w:checkBox><w:default w:val="0"/></w:checkBox>')
        + field(f"<w:ddList>{entries}</w:ddList>"),
        "1, 2; 3, 4": f"<m:oMath><m:m>{row.format(1, 2)}{row.format(3, 4)}</m:m></m:oMath>",
        "{--Gone--}": item("<w:del/>") + f"<w:del>{run('Gone')}</w:del>",
        "1. Kept": item("") + run("Kept"),
    }
    document = docx.Document()
    for xml in paragraphs.values():
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'm')}>{xml}</w:p>"))
    Image.new("L", (9, 9)).save(picture := io.BytesIO(), "PNG")
    document.add_picture(picture)
    document.element.xpath("//wp:docPr")[0].set("descr", "A cat")
    document.save(reader.folder / "a.docx")
    assert reader.text("a.docx").splitlines() == [*paragraphs, "[Image: A cat]"]
    assert "where its pages end" in reader.error("a.docx", cursor="page 2")


def test_a_sheets_numbers_keep_their_meaning(reader):
    cells = [
        (1234.5, "#,##0.00 USD", "1234.5"),
        (12.5, "Standard", "12.5"),
        (12.5, "Standaard", "12.5"),
        (12.5, "Estándar", "12.5"),
        (1.5, "h:mm", "36:00:00"),
        (1, "hh:mm", "24:00:00"),
        (0.01, "mm:ss.0", "00:14:24"),
        (46391.5, "h:mm", "2027-01-04 12:00:00"),
        (46391.5, "d/m/yy hh:mm:ss.000", "2027-01-04 12:00:00"),
        (21341234, "00000-0000", "021341234"),
        # XlsxWriter saves 0 as every formula's value.
        ("=1+2", "0", "[=1+2]"),
        (0, "0", "0"),
    ]
    with xlsxwriter.Workbook(reader.folder / "a.xlsx") as book:
        book.add_worksheet()
        sheet = book.add_worksheet("Q1 sales")
        for column, (value, code, _) in enumerate(cells):
            sheet.write(0, column, value, book.add_format({"num_format": code}))
    text = reader.client.text("fs__cat", path="a.xlsx", cursor='sheet "Q1 sales"')
    assert text.splitlines()[1].split("\t")[1:] == [shown for *_, shown in cells]


def test_an_uncalculated_array_formula_shows_no_zeros(reader):
    with xlsxwriter.Workbook(reader.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_array_formula("A1:A2", "{=B1:B2*2}")
        sheet.write_column("B1", [3, 4])
        sheet.write("A3", 0)
    rows = reader.text("a.xlsx").splitlines()[-3:]
    assert rows == ["1\t[=B1:B2*2]\t3", "2\t\t4", "3\t0"]


def test_a_charts_dates_percentages_and_axes(reader):
    deck = pptx.Presentation()
    data = CategoryChartData()
    data.categories = [datetime.date(2027, 1, 4), datetime.date(2027, 1, 5)]
    data.add_series("Share", [0.07, 0.1 + 0.2], "0%")
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    chart = shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data).chart
    chart.value_axis.axis_title.text_frame.text = "Of all sales"
    deck.save(reader.folder / "a.pptx")
    assert reader.text("a.pptx").endswith(
        "[Axis: Of all sales]\n| | 2027-01-04 | 2027-01-05 |\n| Share | 7% | 30% |\n"
    )


def test_a_notebooks_results_are_shown_and_not_their_stand_ins(reader):
    bundles = [
        {"text/html": "<td>42</td>", "text/plain": "<pandas.io.formats.style.Styler at 0x7f>"},
        {"application/json": {"a": 1}, "text/plain": "<IPython.core.display.JSON object>"},
    ]
    outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
    cell = nbformat.v4.new_code_cell("show()", outputs=outputs)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), reader.folder / "a.ipynb")
    assert reader.text("a.ipynb").endswith('[Output]\n<td>42</td>\n[Output]\n{"a":1}\n')
