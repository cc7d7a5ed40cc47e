//! PDF files.

use super::{Project, build};
use crate::assert_contains;
use crate::harness::json;

const IMAGE: &str = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI";

#[test]
fn glyphs_become_words_and_lines() {
    let mut project = Project::new();
    let mut check = |content: &str, text: &str| {
        project.put("a", build::pdf(&[format!("BT /F 10 Tf 50 700 Td {content} ET")]));
        assert_eq!(project.cat("a").ok(), format!("[Page 1 of 1]\n{text}\n"));
    };
    check(r"[(of)(\001ce) -300 (W) 80 (ork) -4000 (12)] TJ", "office Work\t12");
    check("(a) Tj 0 -12 Td (b) Tj 0 -30 Td (c) Tj 200 42 Td (d) Tj", "a\nb\n\nc\n\nd");
    check("(10) Tj /F 7 Tf 11 4 Td (12) Tj", "10^12");
    check(r"[(caf\302) 444 (e)] TJ", "café");
    check("(B) Tj 0.3 0 Td (B) Tj (all) Tj", "Ball");
    check("0 1 -1 0 90 90 Tm (up) Tj 0 -12 Td (again) Tj", "up\nagain");
    check("/Span <</ActualText <FEFF65E5672C>>> BDC (xyz) Tj EMC (!) Tj", "日本!");
}

#[test]
fn paging_returns_every_line_once() {
    let mut project = Project::new();
    let lines: Vec<_> = (0..6000).map(|number| format!("This is line {number}.")).collect();
    let lines: Vec<_> = lines.iter().map(String::as_str).collect();
    project.put("a.pdf", build::pdf_of_lines(&lines.chunks(50).collect::<Vec<_>>()));
    let pages = project.cat_pages(json!({ "path": "a.pdf" }));
    let text = pages.concat();
    assert!(pages.len() > 2 && text.lines().filter(|line| !line.starts_with("[Page ")).eq(lines));
}

#[test]
fn a_scan_and_a_damaged_file_are_named_as_such() {
    let mut project = Project::new();
    project.put("a", build::pdf(&[IMAGE.to_owned(), IMAGE.to_owned()]));
    assert_contains!(project.cat("a").ok(), "2 pages with no text", "scan", "OCR");
    project.put("a", build::pdf(&[IMAGE.to_owned(), "BT /F 9 Tf (Signed) Tj ET".to_owned()]));
    assert_contains!(project.cat("a").ok(), "scan", "[Page 2 of 2]\nSigned");
    let file = build::pdf_of_lines(&[&["one"], &["two"]]);
    project.put("a", &file[..file.len() - 6]);
    assert_contains!(project.cat("a").ok(), "end of this file is missing", "one");
    project.put("a", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n");
    assert_contains!(project.cat("a").err(), "damaged or incomplete");
}
