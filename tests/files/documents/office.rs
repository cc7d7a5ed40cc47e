//! Word, Excel and PowerPoint files.

use super::Project;
use super::build::{relations, zip};
use crate::assert_contains;
use crate::harness::json;

fn word(body: &str) -> Vec<u8> {
    let level = |level, format, text| {
        format!(
            r#"<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{format}"/>
            <w:lvlText w:val="{text}"/></w:lvl>"#
        )
    };
    let numbering = format!(
        r#"<w:abstractNum w:abstractNumId="0">{}{}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#,
        level(0, "decimal", "%1."),
        level(1, "lowerRoman", "%1(%2)")
    );
    let parts = [("styles", "s.xml"), ("numbering", "n.xml"), ("footnotes", "/word/F.xml")];
    zip(&[
        ("word/document.xml", &format!("\u{feff}<w:document><w:body>{body}</w:body></w:document>")),
        ("word/_rels/document.xml.rels", &relations(&parts)),
        ("word/s.xml", r#"<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>"#),
        ("word/n.xml", &numbering),
        ("word/f.xml", &format!(r#"<w:footnote w:id="2">{}</w:footnote>"#, paragraph("", "Ibid."))),
    ])
}

fn paragraph(settings: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{settings}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

fn workbook(rows: &str, strings: &str) -> Vec<u8> {
    let parts =
        [("worksheet", "1.xml"), ("worksheet", "2.xml"), ("sharedStrings", "t"), ("styles", "s")];
    let sheets = r#"<sheet name="Q&amp;A" r:id="0"/><sheet name="Old" state="hidden" r:id="1"/>"#;
    let styles = r#"<numFmts><numFmt numFmtId="164" formatCode="0.0 &quot;days&quot;"/></numFmts>
        <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="164"/></cellXfs>"#;
    zip(&[
        ("xl/workbook.xml", sheets),
        ("xl/_rels/workbook.xml.rels", &relations(&parts)),
        ("xl/1.xml", &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
        ("xl/2.xml", r#"<x:row><x:c t="inlineStr"><x:is><x:t>end</x:t></x:is></x:c></x:row>"#),
        ("xl/t", &format!("<sst>{strings}</sst>")),
        ("xl/s", styles),
    ])
}

#[test]
fn a_word_file_keeps_its_structure_and_its_tracked_changes() {
    let mut project = Project::new();
    let item = |level, text| {
        paragraph(
            &format!(r#"<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>"#),
            text,
        )
    };
    let body = [
        paragraph(r#"<w:pStyle w:val="berschrift2"/>"#, "R&amp;D &#x65E5;"),
        [item(0, "a"), item(1, "b"), item(1, "c"), item(0, "d"), item(1, "e")].concat(),
        r#"<w:p><w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>60</w:t></w:r></w:ins>
        <w:r><w:instrText>PAGE</w:instrText><w:t> days</w:t><w:footnoteReference w:id="2"/></w:r></w:p>"#
            .to_owned(),
        format!("<w:tbl><w:tr><w:tc/><w:tc>{0}{0}</w:tc></w:tr></w:tbl>", paragraph("", "x|y")),
    ];
    project.put("no extension", word(&body.concat()));
    assert_eq!(
        project.cat("no extension").ok(),
        "## R&D 日\n1. a\n  1(i) b\n  1(ii) c\n2. d\n  2(i) e\n{--30--}{++60++} days[^2]\n\
         |  | x\\|y<br>x\\|y |\n[^2]: Ibid.\n"
    );
}

#[test]
fn a_sheet_shows_dates_formulas_and_gaps() {
    let mut project = Project::new();
    let rows = r#"<row r="2"><c r="A2" t="s"><v>1</v></c><c r="C2" s="1"><v>46391.5</v></c>
        <c s="2"><v>0.07</v></c><c s="3"><v>0.30000000000000004</v></c><c t="b"><v>1</v></c></row>
        <row r="3"><c r="A3" s="1"/></row><row r="4"/>
        <row r="5"><c r="A5"><f t="shared" ref="A5:A6" si="0">B5*$B$1</f><v>3</v></c></row>
        <row r="6"><c r="A6" t="e"><f t="shared" si="0"/><v>#N/A</v></c></row>"#;
    let strings = "<si/><si><r><t>a_x000D_\n</t></r><r><t>b</t></r><rPh><t>reading</t></rPh></si>";
    project.put("a.xlsx", workbook(rows, strings));
    let last = "6\t#N/A [=B6*$B$1]\n[Sheet 2 of 2: \"Old\", hidden]\n1\tend\n";
    assert_eq!(
        project.cat("a.xlsx").ok().split_once('\n').unwrap().1,
        format!(
            "[Sheet 1 of 2: \"Q&A\"]\n2\ta\\nb\t\t2027-01-04 12:00:00\t7%\t0.3\tTRUE\n5\t3 [=B5*$B$1]\n{last}"
        )
    );
    assert_eq!(project.fs("cat", json!({ "path": "a.xlsx", "offset": -3 })).ok(), last);
    let named = project.fs("cat", json!({ "path": "a.xlsx", "cursor": "sheet old" }));
    assert_eq!(named.ok(), last.split_once('\n').unwrap().1);
}

#[test]
fn paging_returns_every_row_once() {
    let mut project = Project::new();
    let row = |row| format!(r#"<row r="{row}"><c t="s"><v>{}</v></c></row>"#, 9000 - row);
    let strings: String =
        (0..9000).map(|index| format!("<si><t>basis row {index}</t></si>")).collect();
    project.put("a.xlsx", workbook(&(1..=9000).map(row).collect::<String>(), &strings));
    let text = project.cat_pages(json!({ "path": "a.xlsx" })).concat();
    let rows = (1..=9000).map(|row| format!("{row}\tbasis row {}", 9000 - row));
    assert!(text.lines().filter(|line| !line.starts_with('[')).eq(rows.chain(["1\tend".into()])));
}

#[test]
fn slides_come_in_their_order_with_titles_and_notes() {
    let mut project = Project::new();
    let shape = |role, text| {
        format!(
            r#"<p:sp><p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>
            <p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"#
        )
    };
    let slide =
        |shapes: &[String]| format!("<p:sld><p:spTree>{}</p:spTree></p:sld>", shapes.concat());
    let deck = zip(&[
        ("ppt/presentation.xml", r#"<p:sldId id="0" r:id="1"/><p:sldId id="1" r:id="0"/>"#),
        ("ppt/_rels/presentation.xml.rels", &relations(&[("slide", "s/1"), ("slide", "s/2")])),
        ("ppt/s/1", &slide(&[shape("body", "Thanks")])),
        ("ppt/s/2", &slide(&[shape("body", "Up 4%"), shape("title", "Sales")])),
        ("ppt/s/_rels/2.rels", &relations(&[("notesSlide", "../notes")])),
        ("ppt/notes", &slide(&[shape("sldNum", "1"), shape("body", "Smile")])),
    ]);
    project.put("a.pptx", deck);
    assert_eq!(
        project.cat("a.pptx").ok(),
        "[Slide 1 of 2]\n# Sales\nUp 4%\n[Speaker notes] Smile\n[Slide 2 of 2]\nThanks\n"
    );
}

#[test]
fn a_bomb_and_a_damaged_file_are_refused() {
    let mut project = Project::new();
    let mut file = word(&paragraph("", "Hello"));
    project.put("a.docx", &file[..file.len() / 2]);
    assert_contains!(project.cat("a.docx").err(), "damaged or incomplete");
    project.put("a.docx", word(&"<w:p>".repeat(100_000)));
    assert_contains!(project.cat("a.docx").err(), "nested");
    // The size that the directory states for the first part, once it is unpacked.
    let entry = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    file[entry + 24..entry + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    project.put("a.docx", file);
    assert_contains!(project.cat("a.docx").err(), "decompression bomb");
}
