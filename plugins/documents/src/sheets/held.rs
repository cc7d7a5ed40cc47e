//! `.xls`, `.xlsb` and `.ods` files, whose sheets calamine holds whole.

use calamine::{
    Data, Ods, OdsError, Range, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsb,
};
use toolcrib_sdk::Content;

use super::{Row, Sheet, Workbook, values};
use crate::lines::Lines;
use crate::office::package::Package;
use crate::paging::{self, Request};
use crate::problem::{Problem, Result};
use crate::source::Source;

// More wouldn't fit in a call's memory.
const MAX_BINARY_BYTES: u64 = 32 << 20;
const MAX_XML_BYTES: u64 = 128 << 20;
const MAX_CELLS: usize = 4_000_000;

pub fn read_xls(source: Source, request: &Request) -> Result<Vec<Content>> {
    source.check_size(MAX_BINARY_BYTES)?;
    let mut options = XlsOptions::default();
    options.max_cells = MAX_CELLS;
    match Xls::new_with_options(source, options) {
        Err(XlsError::Password) => Err(Problem::Encrypted),
        book => read(book?, request),
    }
}

pub fn read_xlsb(source: Source, package: &Package, request: &Request) -> Result<Vec<Content>> {
    package.check_all(MAX_BINARY_BYTES)?;
    read(Xlsb::new(source)?, request)
}

pub fn read_ods(source: Source, package: &Package, request: &Request) -> Result<Vec<Content>> {
    package.check_all(MAX_XML_BYTES)?;
    match Ods::new(source) {
        Err(OdsError::Password) => Err(Problem::Encrypted),
        book => read(book?, request),
    }
}

fn read<R: Reader<Source>>(mut book: R, request: &Request) -> Result<Vec<Content>>
where
    Problem: From<R::Error>,
{
    let sheets = book.sheets_metadata().iter().map(|sheet| Sheet {
        name: sheet.name.clone(),
        is_hidden: sheet.visible != SheetVisible::Visible,
    });
    let sheets = sheets.collect();
    let write_rows = &mut |index: usize, lines: &mut Lines| {
        let sheet = book.sheets_metadata()[index].clone();
        if sheet.typ != SheetType::ChartSheet {
            let formulas = book.worksheet_formula(&sheet.name).unwrap_or_default();
            push_rows(&book.worksheet_range(&sheet.name)?, &formulas, lines);
        }
        Ok(())
    };
    paging::read(&mut Workbook { sheets, write_rows }, request)
}

fn push_rows(values: &Range<Data>, formulas: &Range<String>, lines: &mut Lines) {
    let (top, left) = values.start().unwrap_or_default();
    for (number, cells) in (top..).zip(values.rows()) {
        if lines.is_full() {
            break;
        } else if cells.iter().all(|cell| *cell == Data::Empty) || lines.skip() {
            continue;
        }
        let mut row = Row::new(number + 1);
        for (column, cell) in (left..).zip(cells) {
            let formula = formulas.get_value((number, column)).map_or("", String::as_str);
            row.push(column as usize, &show(cell), formula.trim_start_matches("of:="));
        }
        lines.push(&row.line);
    }
}

fn show(cell: &Data) -> String {
    match cell {
        Data::Float(value) => values::number(*value),
        Data::Bool(value) => value.to_string().to_uppercase(),
        Data::DateTime(value) if value.is_duration() => values::duration(value.as_f64()),
        Data::DateTime(value) => values::date(*value),
        Data::DateTimeIso(text) => text.replace('T', " "),
        Data::DurationIso(text) => text.replace(['P', 'T', 'S'], "").replace(['H', 'M'], ":"),
        other => other.to_string(),
    }
}
