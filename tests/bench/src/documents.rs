//! `cat` on a PDF, beside `pdftotext`, and on a large sheet.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::lab::Lab;
use crate::measure::{alternate, duration, header, median_time, row, time};
use crate::session::{Era, Session};

const LINES_ON_A_PAGE: usize = 50;
const WORDS: &str = "the model was trained on eight cards for three days and its loss fell steadily \
                     until we changed the schedule after which each further epoch gave less";

pub fn run(lab: &Lab) -> Result<()> {
    lab.write("project/first.pdf", pdf(1)?)?;
    let mut session = toolcrib(lab)?;
    let first = time(|| session.call("fs__cat", json!({ "path": "first.pdf" })))?;
    println!("\nThe first document ever, which compiles the readers: {}", duration(first));

    header(&["PDF", "toolcrib", "`pdftotext`", "Ours over theirs"]);
    for pages in [200, 2000] {
        compare_pdf(lab, pages)?;
    }
    header(&["Sheet of 8 columns", "First reply", "Middle", "Last rows", "Peak memory"]);
    for rows in [100_000, 1_000_000] {
        read_sheet(lab, rows)?;
    }
    Ok(())
}

fn toolcrib(lab: &Lab) -> Result<Session> {
    Session::open(lab.toolcrib(&["--read", "project"]), Era::Old)
}

fn compare_pdf(lab: &Lab, pages: usize) -> Result<()> {
    let path = lab.write("project/paper.pdf", pdf(pages)?)?;
    let mut session = toolcrib(lab)?;
    let last = format!("page {pages}");
    for (label, cursor, range) in [
        ("all the text", None, 1..=pages),
        ("the first page", Some("page 1"), 1..=1),
        ("the last page", Some(&*last), pages..=pages),
    ] {
        let count = range.clone().count();
        let check = |text: &str| {
            let lines = text.lines().filter(|line| line.starts_with("Line ")).count();
            ensure!(lines == count * LINES_ON_A_PAGE, "{lines} lines were read");
            Ok(())
        };
        let mut ours = || match cursor {
            None => check(&all_replies(&mut session, json!({ "path": path }))?),
            Some(cursor) => {
                let page = json!({ "path": path, "cursor": cursor, "limit": LINES_ON_A_PAGE + 1 });
                check(&session.call("fs__cat", page)?)
            }
        };
        let mut theirs = || {
            let mut command = lab.command("pdftotext");
            command.args([
                "-nopgbrk",
                "-f",
                &range.start().to_string(),
                "-l",
                &range.end().to_string(),
            ]);
            let output =
                command.arg(&path).arg("-").output().context("pdftotext isn't installed")?;
            check(str::from_utf8(&output.stdout)?)
        };
        let mut contenders: [&mut dyn FnMut() -> Result<()>; 2] = [&mut ours, &mut theirs];
        let times = alternate(5, &mut contenders, |work| time(work))?;
        let cells =
            [duration(times[0]), duration(times[1]), format!("{:.2}x", times[0] / times[1])];
        row(&format!("{pages} pages: {label}"), cells);
    }
    Ok(())
}

fn all_replies(session: &mut Session, mut arguments: Value) -> Result<String> {
    let mut text = String::new();
    loop {
        let reply = session.call("fs__cat", arguments.clone())?;
        text.extend([&reply, "\n"]);
        let Some((_, note)) = reply.rsplit_once("[Stopped ") else { return Ok(text) };
        arguments["cursor"] = note.split('"').nth(1).into();
    }
}

fn read_sheet(lab: &Lab, rows: usize) -> Result<()> {
    write_sheet(File::create(lab.path("project/orders.xlsx"))?, rows)?;
    let mut session = toolcrib(lab)?;
    let mut cells = Vec::new();
    for (offset, number) in [(1, 1), (rows as i64 / 2, rows / 2), (-20, rows)] {
        cells.push(duration(median_time(5, || {
            let page =
                session.call("fs__cat", json!({ "path": "orders.xlsx", "offset": offset }))?;
            ensure!(
                page.contains(&format!("\n{number}\tOrder {number}\t")),
                "the sheet was misread"
            );
            Ok(())
        })?));
    }
    cells.push(format!("{:.1} MiB", session.peak_memory_mib()?));
    row(&format!("{rows} rows"), cells);
    Ok(())
}

/// Compressed pages whose words are placed one by one, as TeX does it.
fn pdf(pages: usize) -> Result<Vec<u8>> {
    let kids: String = (0..pages).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects: Vec<Vec<u8>> = vec![
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        format!("<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 612 792]>>").into(),
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>".into(),
    ];
    let words: Vec<_> = WORDS.split(' ').collect();
    for page in 0..pages {
        let mut content = ZlibEncoder::new(Vec::new(), Compression::default());
        write!(content, "BT /F 10 Tf 60 740 Td ")?;
        for line in page * LINES_ON_A_PAGE..(page + 1) * LINES_ON_A_PAGE {
            let word = |index| format!("-280({})", words[(line * 7 + index) % words.len()]);
            writeln!(
                content,
                "[(Line)-280({line}){}]TJ 0 -13 Td",
                (0..14).map(word).collect::<String>()
            )?;
        }
        write!(content, "ET")?;
        let (content, id) = (content.finish()?, objects.len() + 2);
        let resources = "/Resources<</Font<</F 3 0 R>>>>";
        objects.push(format!("<</Type/Page/Parent 2 0 R{resources}/Contents {id} 0 R>>").into());
        let head = format!("<</Filter/FlateDecode/Length {}>>\nstream\n", content.len());
        objects.push([head.as_bytes(), &content, b"\nendstream"].concat());
    }
    let (mut file, size) = (b"%PDF-1.4\n".to_vec(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), &object, b"\nendobj\n"].concat());
    }
    let start = file.len();
    write!(file, "{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n")?;
    Ok(file)
}

/// Each row has a string of its own in the shared table, as Excel stores it, and seven numbers.
fn write_sheet(file: File, rows: usize) -> Result<()> {
    let mut zip = ZipWriter::new(file);
    let mut part =
        |name: &str, root: &str, items: &mut dyn Iterator<Item = String>| -> Result<()> {
            zip.start_file(name, SimpleFileOptions::default())?;
            let mut out = BufWriter::new(&mut zip);
            write!(out, "<{root}>")?;
            for item in items {
                out.write_all(item.as_bytes())?;
            }
            Ok(write!(out, "</{root}>").and_then(|()| out.flush())?)
        };
    let sheet = r#"<sheet name="Orders" r:id="worksheet"/>"#.to_owned();
    part("xl/workbook.xml", "workbook", &mut [sheet].into_iter())?;
    let relation =
        |kind| format!(r#"<Relationship Id="{kind}" Type="{kind}" Target="{kind}.xml"/>"#);
    let mut relations = ["worksheet", "sharedStrings"].into_iter().map(relation);
    part("xl/_rels/workbook.xml.rels", "Relationships", &mut relations)?;
    let mut strings = (1..=rows).map(|row| format!("<si><t>Order {row}</t></si>"));
    part("xl/sharedStrings.xml", "sst", &mut strings)?;
    let mut lines = (1..=rows).map(|row| {
        let value = |column| (row * column as usize * 7919 % 100_000) as f64 / 100.0;
        let cell = |column| format!(r#"<c r="{column}{row}"><v>{}</v></c>"#, value(column));
        let numbers: String = ('B'..='H').map(cell).collect();
        format!(r#"<row r="{row}"><c r="A{row}" t="s"><v>{}</v></c>{numbers}</row>"#, row - 1)
    });
    part("xl/worksheet.xml", "sheetData", &mut lines)?;
    zip.finish()?;
    Ok(())
}
