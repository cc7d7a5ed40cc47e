//! Excel workbooks, as a stream: memory doesn't grow with a sheet, and rows before a page aren't parsed.
//!
//! calamine would load all of a workbook's text, and parse every earlier cell, for each page.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use memchr::memmem::Finder;
use toolcrib_sdk::Content;

use super::values::Format;
use super::{Row, Sheet, Workbook, records, strings};
use crate::lines::Lines;
use crate::office::package::{Package, Relations};
use crate::office::xml::Element;
use crate::page::MAX_BYTES;
use crate::paging::{self, Request};
use crate::problem::Result;

/// A guess at the length of a string that isn't looked up yet. Too low a one only parses more rows.
const STRING_BYTES: usize = 4;

struct Reader<'a> {
    package: &'a Package,
    relations: &'a Relations,
    /// By the index of a cell's style.
    formats: Vec<Format>,
    is_1904: bool,
    /// Whether its writer left the formulas for Excel to calculate, as XlsxWriter does with a 0.
    is_uncalculated: bool,
}

/// The rows that wait for their strings, which one pass over the table then finds.
#[derive(Default)]
struct Batch {
    rows: Vec<(u32, Vec<Cell>)>,
    strings: BTreeMap<u32, String>,
    bytes: usize,
    /// The share of `bytes` in rows before the reply, which are read only to look for a key.
    passed_bytes: usize,
}

struct Cell {
    column: u32,
    value: String,
    /// The index of the string that stands in place of `value`.
    string: Option<u32>,
    formula: String,
}

/// A formula that later cells copy, and the row and column where it is written out. By its ID.
type SharedFormulas = BTreeMap<String, (String, (u32, u32))>;

/// The last row and the columns of each array formula. Only its first cell holds the formula.
type Arrays = Vec<(u32, RangeInclusive<u32>)>;

pub fn read(package: &Package, main: &str, request: &Request) -> Result<Vec<Content>> {
    let relations = &package.relations(main)?;
    let formats = formats(package, relations)?;
    let (mut sheets, mut parts) = (Vec::new(), Vec::new());
    let mut reader = Reader { package, relations, formats, is_1904: false, is_uncalculated: false };
    package.each(main, &["sheet", "workbookPr", "calcPr"], &mut |element| {
        let is_on = |name| matches!(element.get(name).as_deref(), Some("1" | "true"));
        reader.is_1904 |= is_on("date1904");
        reader.is_uncalculated |= is_on("fullCalcOnLoad");
        if let Some(name) = element.get("name") {
            let is_hidden = element.get("state").is_some_and(|state| state != "visible");
            sheets.push(Sheet { name: strings::unescape(&name), is_hidden });
            parts.push(relations.target(element.relation()));
        }
        Ok(true)
    })?;
    let write_rows = &mut |index: usize, lines: &mut Lines| {
        parts[index].map_or(Ok(()), |name| reader.push_rows(name, lines))
    };
    paging::read(&mut Workbook { sheets, write_rows }, request)
}

fn formats(package: &Package, relations: &Relations) -> Result<Vec<Format>> {
    let lists = package.all(relations.first("styles"), &["numFmts", "cellXfs"])?;
    let id = |element: &Element| element.get("numFmtId")?.parse::<u32>().ok();
    let all = |name| lists.iter().flat_map(move |list| list.find(name));
    let custom = all("numFmt").filter_map(|it| Some((id(it)?, Format::of(&it.get("formatCode")?))));
    let custom: BTreeMap<_, _> = custom.collect();
    let format = |id| custom.get(&id).copied().unwrap_or(Format::built_in(id));
    Ok(all("xf").map(|style| id(style).map(format).unwrap_or_default()).collect())
}

impl Reader<'_> {
    fn push_rows(&self, name: &str, lines: &mut Lines) -> Result<()> {
        let (mut batch, mut shared, mut number) = (Batch::default(), SharedFormulas::new(), 0u32);
        let mut arrays = Arrays::new();
        let shares_a_formula = Finder::new(" ref=");
        self.package.read(name, &mut |input| {
            records::each(input, "row", &mut |record| {
                let is_shown = records::has_value(record) && !lines.skip();
                number = number.saturating_add(1);
                if !is_shown && shares_a_formula.find(record).is_none() {
                    return Ok(true);
                }
                // Empty rows may come before it.
                let Some(row) = records::parse(record, "row")?.pop() else { return Ok(true) };
                number = row.get("r").and_then(|it| it.parse().ok()).unwrap_or(number);
                let cells = self.cells(&row, number, &mut shared, &mut arrays);
                if is_shown {
                    batch.push(number, cells);
                }
                if batch.rows.len() as u64 <= lines.to_skip {
                    batch.passed_bytes = batch.bytes.min(16 * MAX_BYTES);
                }
                if batch.bytes - batch.passed_bytes > MAX_BYTES {
                    self.flush(std::mem::take(&mut batch), lines)?;
                }
                Ok(!lines.is_full())
            })
        })?;
        self.flush(batch, lines)
    }

    fn cells(
        &self,
        row: &Element,
        number: u32,
        shared: &mut SharedFormulas,
        arrays: &mut Arrays,
    ) -> Vec<Cell> {
        arrays.retain(|(last_row, _)| number <= *last_row);
        let (mut cells, mut next) = (Vec::new(), 0);
        for cell in row.children.iter().filter(|cell| cell.name() == "c") {
            let column = cell.get("r").and_then(|name| column_of(&name)).unwrap_or(next);
            next = column + 1;
            arrays.extend(cell.child("f").and_then(|it| array_from(it, column)));
            let is_formula =
                || cell.child("f").is_some() || arrays.iter().any(|(_, it)| it.contains(&column));
            let stored = cell.child("v").map_or("", |it| it.text.as_str());
            let (mut value, mut string) = (String::new(), None);
            match (cell.get("t").as_deref(), cell.child("is"), stored.trim()) {
                (_, Some(text), _) => value = strings::text(text),
                (_, _, "") => {}
                (_, _, "0") if self.is_uncalculated && is_formula() => {}
                (Some("s"), _, index) => string = index.parse().ok(),
                (Some("b"), _, "0" | "false") => value += "FALSE",
                (Some("b"), ..) => value += "TRUE",
                (None | Some("n"), _, digits) if let Ok(number) = digits.parse() => {
                    let format =
                        cell.get("s").and_then(|it| self.formats.get(it.parse::<usize>().ok()?));
                    value = format.copied().unwrap_or_default().show(number, self.is_1904);
                }
                _ => value = strings::unescape(stored),
            }
            let formula =
                cell.child("f").map(|it| formula(it, (number, column), shared)).unwrap_or_default();
            if string.is_some() || !value.is_empty() || !formula.is_empty() {
                cells.push(Cell { column, value, string, formula });
            }
        }
        cells
    }

    fn flush(&self, mut batch: Batch, lines: &mut Lines) -> Result<()> {
        strings::look_up(self.package, self.relations.first("sharedStrings"), &mut batch.strings)?;
        for (number, cells) in batch.rows {
            if lines.is_full() {
                break;
            }
            let mut row = Row::new(number);
            for Cell { column, value, string, formula } in cells {
                let value = string.map_or(&value, |index| &batch.strings[&index]);
                row.push(column as usize, value, &formula);
            }
            lines.push(&row.line);
        }
        Ok(())
    }
}

impl Batch {
    fn push(&mut self, number: u32, cells: Vec<Cell>) {
        self.bytes += 4;
        for cell in &cells {
            self.bytes += 1 + cell.value.len() + cell.formula.len();
            if let Some(index) = cell.string {
                self.strings.insert(index, String::new());
                self.bytes += STRING_BYTES;
            }
        }
        self.rows.push((number, cells));
    }
}

/// From a name such as `AB12`, counting from 0.
fn column_of(name: &str) -> Option<u32> {
    let letters = name.bytes().take_while(u8::is_ascii_alphabetic).take(4);
    letters.fold(0, |sum, it| sum * 26 + u32::from(it.to_ascii_uppercase() - b'@')).checked_sub(1)
}

fn array_from(formula: &Element, column: u32) -> Option<(u32, RangeInclusive<u32>)> {
    let range = formula.get("ref").filter(|_| formula.get("t").as_deref() == Some("array"))?;
    let (_, last) = range.split_once(':')?;
    Some((last.trim_start_matches(char::is_alphabetic).parse().ok()?, column..=column_of(last)?))
}

fn formula(element: &Element, place: (u32, u32), shared: &mut SharedFormulas) -> String {
    match element.get("si") {
        Some(id) if element.text.is_empty() => {
            let copy = |(text, from): &(String, _)| {
                calamine::expand_shared_formula(text, *from, place).ok()
            };
            return shared.get(&*id).and_then(copy).unwrap_or_default();
        }
        Some(id) => drop(shared.insert(id.into(), (element.text.clone(), place))),
        None => {}
    }
    element.text.clone()
}
