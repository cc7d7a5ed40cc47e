//! A reply of bounded size, whose text and structured content say the same things.

use std::borrow::Borrow;

use toolcrib_sdk::Reply;
use toolcrib_sdk::gpu::Problem;
use toolcrib_sdk::serde_json::{Map, Value, json};

/// Bytes of text and JSON together, since a client may give its model either or both. Clients cut a
/// reply of much more than this, or move it to a file.
const PAGE_BYTES: usize = 36_000;
/// For the headings and the notices.
const FRAME_BYTES: usize = 1_000;
pub const HOST_BYTES: usize = 8_000;
const PROBLEM_BYTES: usize = 6_000;

/// Not "no GPUs": the problems say whether there are any.
pub const NOTHING_READ: &str = "There are no figures to show.";

/// One thing, as text and as JSON.
pub type Entry = (String, Value);

pub struct Page {
    paragraphs: Vec<String>,
    object: Map<String, Value>,
    problems: Vec<Entry>,
}

impl Page {
    pub fn new(summary: String, problems: &[Problem]) -> Self {
        let problems = problems.iter().map(|problem| {
            let (host, message) = (label(&problem.machine), clip(&problem.message, 500));
            (format!("- {host}: {message}"), json!({ "host": host, "message": message }))
        });
        let (paragraphs, problems) = (vec![summary.clone()], problems.collect());
        let mut page = Self { paragraphs, object: Map::new(), problems };
        page.set("summary", summary);
        page.set("gpus", json!([]));
        page
    }

    /// Adds to the structured content a fact that the text already has.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.object.insert(key.to_owned(), value.into());
    }

    /// The bytes that are left for more entries. The problems always have their room.
    pub fn room(&self) -> usize {
        let used = self.text().len() + json!(self.object).to_string().len();
        let problems = size(within(PROBLEM_BYTES, self.problems.iter().cloned()));
        PAGE_BYTES.saturating_sub(used + problems + FRAME_BYTES)
    }

    /// Lists as many entries as fit in `bytes`, and says how many are left out.
    pub fn list(
        &mut self,
        key: &str,
        heading: &str,
        bytes: usize,
        entries: impl ExactSizeIterator<Item = Entry>,
    ) {
        let total = entries.len();
        let (lines, values): (Vec<_>, Vec<_>) = within(bytes, entries).unzip();
        self.set(key, values);
        if !lines.is_empty() {
            self.paragraphs.push(format!("{heading}\n{}", lines.join("\n")));
        }
        if lines.len() < total {
            let notice = format!(
                "{} more {} are not shown. To see them, call again with `host` set to one host's name.",
                total - lines.len(),
                key.replace('_', " ").replace("gpus", "GPUs")
            );
            self.paragraphs.push(notice.clone());
            self.set(&format!("{key}_omitted"), notice);
        }
    }

    pub fn finish(mut self) -> Self {
        let entries = std::mem::take(&mut self.problems).into_iter();
        self.list("problems", "Problems:", PROBLEM_BYTES, entries);
        self
    }

    pub fn text(&self) -> String {
        self.paragraphs.join("\n\n")
    }
}

impl From<Page> for Reply {
    fn from(page: Page) -> Self {
        Reply::text(page.text()).with_structured(without_unknowns(page.object.into()))
    }
}

/// The leading entries that fit in `bytes`.
pub fn within(bytes: usize, entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
    entries.scan(bytes, |left, (line, value)| {
        let entry = (line, without_unknowns(value));
        *left = left.checked_sub(size([&entry]))?;
        Some(entry)
    })
}

/// With the line break and the comma that follow each.
pub fn size(entries: impl IntoIterator<Item = impl Borrow<Entry>>) -> usize {
    let one = |(line, value): &Entry| line.len() + value.to_string().len() + 3;
    entries.into_iter().map(|entry| one(entry.borrow())).sum()
}

fn without_unknowns(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_unknowns).collect(),
        Value::Object(fields) => {
            let known = fields.into_iter().filter(|(_, value)| !value.is_null());
            known.map(|(key, value)| (key, without_unknowns(value))).collect()
        }
        other => other,
    }
}

/// A name from another machine, made safe for one cell of a table.
pub fn label(text: &str) -> String {
    clip(text, 100)
}

fn clip(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    let ellipsis = if kept.len() < text.len() { "…" } else { "" };
    kept.replace(|c: char| c.is_control() || c == '|', " ") + ellipsis
}

/// MiB as GB, rounded down so that a figure never promises more than there is.
pub fn gb(mib: u64) -> String {
    format!("{}.{}", mib / 1024, mib % 1024 * 10 / 1024)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
