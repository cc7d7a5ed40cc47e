//! Spreadsheets: a line for each row that has a value, with tabs between its columns.

mod held;
mod records;
mod strings;
pub mod values;
mod xlsx;

pub use self::held::{read_ods, read_xls, read_xlsb};
pub use self::xlsx::read as read_xlsx;
use crate::lines::Lines;
use crate::paging::Document;
use crate::problem::Result;

/// Excel's last column is XFD.
const MAX_COLUMNS: usize = 16_384;

struct Sheet {
    name: String,
    is_hidden: bool,
}

struct Workbook<'a> {
    sheets: Vec<Sheet>,
    /// Gives the rows of the sheet with that index.
    write_rows: &'a mut dyn FnMut(usize, &mut Lines) -> Result<()>,
}

impl Document for Workbook<'_> {
    fn parts(&self) -> (&'static str, usize) {
        ("sheet", self.sheets.len())
    }

    fn part_named(&self, name: &str) -> Option<usize> {
        self.sheets.iter().position(|sheet| sheet.name.to_lowercase() == name.to_lowercase())
    }

    fn write(&mut self, part: usize, lines: &mut Lines) -> Result<()> {
        if part == 0 {
            let names: Vec<_> =
                self.sheets.iter().map(|sheet| format!("{:?}", sheet.name)).collect();
            let layout = "Each line is a row's number, then its columns from A, between tabs.";
            lines.push(&format!("[Sheets: {}. {layout}]", names.join(", ")));
        }
        let Sheet { name, is_hidden } = &self.sheets[part];
        let hidden = if *is_hidden { ", hidden" } else { "" };
        lines.push(&format!("[Sheet {} of {}: {name:?}{hidden}]", part + 1, self.sheets.len()));
        (self.write_rows)(part, lines)
    }
}

/// One row's line, as its cells are added from left to right.
struct Row {
    line: String,
    columns: usize,
}

impl Row {
    fn new(number: u32) -> Self {
        Self { line: number.to_string(), columns: 0 }
    }

    fn push(&mut self, column: usize, value: &str, formula: &str) {
        if value.is_empty() && formula.is_empty() {
            return;
        }
        let tabs = (column.min(MAX_COLUMNS) + 1).saturating_sub(self.columns).max(1);
        self.line.extend(std::iter::repeat_n('\t', tabs));
        self.columns += tabs;
        self.push_escaped(value);
        if !formula.is_empty() {
            self.line += if value.is_empty() { "[=" } else { " [=" };
            self.push_escaped(formula);
            self.line.push(']');
        }
    }

    fn push_escaped(&mut self, text: &str) {
        if text.contains(['\t', '\n', '\r']) {
            self.line +=
                &text.replace("\r\n", "\n").replace(['\n', '\r'], "\\n").replace('\t', "\\t");
        } else {
            self.line += text;
        }
    }
}
