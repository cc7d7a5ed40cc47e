//! Jupyter notebooks: each cell's source and outputs.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use serde_json::value::RawValue;
use toolcrib_sdk::Content;

use crate::lines::Lines;
use crate::paging::{self, Document, Request};
use crate::problem::{Problem, Result};

const RAW: &str = "For the file's own JSON, which `edit` needs, pass encoding=\"raw\".";
/// The short names are those of format 3.
const IMAGE_TYPES: [&str; 6] =
    ["image/png", "image/jpeg", "image/gif", "image/webp", "png", "jpeg"];
const TEXT_TYPES: [&str; 4] = ["text/markdown", "text/latex", "text/plain", "text"];
const STAND_INS: [&str; 2] = ["<IPython.", "<pandas.io.formats.style.Styler"];

/// Only the cells that a reply shows are parsed.
struct Notebook<'a>(Vec<&'a RawValue>);

pub fn read(bytes: &[u8], request: &Request) -> Result<Vec<Content>> {
    let (json, ..) = encoding_rs::UTF_8.decode(bytes);
    let cells = cells(&json)
        .map_err(|error| Problem::Refused(format!("isn't a valid notebook: {error}. {RAW}")))?;
    if cells.is_empty() {
        return Err(Problem::Described(format!("has no cells. {RAW}")));
    }
    paging::read(&mut Notebook(cells), request)
}

fn cells(json: &str) -> serde_json::Result<Vec<&RawValue>> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
    let list = |name| {
        let list = fields.get(name).map_or("[]", |list| list.get());
        serde_json::from_str::<Vec<&RawValue>>(list)
    };
    // Format 3 keeps its cells in worksheets.
    list("worksheets")?.first().map_or_else(|| list("cells"), |sheet| cells(sheet.get()))
}

impl Document for Notebook<'_> {
    fn parts(&self) -> (&'static str, usize) {
        ("cell", self.0.len())
    }

    fn write(&mut self, part: usize, lines: &mut Lines) -> Result<()> {
        let cell: Value = serde_json::from_str(self.0[part].get())?;
        if part == 0 {
            lines.push(&format!("[A notebook. {RAW}]"));
        }
        let kind = cell["cell_type"].as_str().unwrap_or("unknown");
        let run = cell["execution_count"].as_u64().map(|count| format!(", In [{count}]"));
        let (number, total, run) = (part + 1, self.0.len(), run.unwrap_or_default());
        lines.push(&format!("[Cell {number} of {total}: {kind}{run}]"));
        push_text(&joined(cell.get("source").unwrap_or(&cell["input"])), lines);
        for (name, bundle) in cell["attachments"].as_object().into_iter().flatten() {
            lines.push(&format!("[Attachment: {name}]"));
            push_bundle(bundle, lines);
        }
        for output in cell["outputs"].as_array().into_iter().flatten() {
            push_output(output, lines);
        }
        Ok(())
    }
}

fn push_output(output: &Value, lines: &mut Lines) {
    let Some(name) = output["ename"].as_str() else {
        lines.push(if output["name"] == "stderr" { "[Output on stderr]" } else { "[Output]" });
        return push_bundle(output.get("data").unwrap_or(output), lines);
    };
    lines.push("[Error]");
    push_text(&as_on_a_terminal(&format!("{name}: {}", joined(&output["evalue"]))), lines);
    for frame in output["traceback"].as_array().into_iter().flatten() {
        push_text(&as_on_a_terminal(&joined(frame)), lines);
    }
}

/// One result, which is stored in several types.
fn push_bundle(bundle: &Value, lines: &mut Lines) {
    let text = TEXT_TYPES.iter().map(|name| joined(&bundle[name])).find(|it| !it.is_empty());
    // Such as `<IPython.core.display.HTML object>`, which says nothing of the result.
    let is_stand_in =
        text.as_ref().is_none_or(|it| STAND_INS.iter().any(|start| it.starts_with(start)));
    let rich = |name| bundle.get(name).filter(|_| is_stand_in);
    if let Some(json) = rich("application/json") {
        return push_text(&json.to_string(), lines);
    }
    let shown = rich("text/html").map(joined).or(text);
    push_text(&as_on_a_terminal(shown.as_deref().unwrap_or_default()), lines);
    if let Some(image) = IMAGE_TYPES.iter().find_map(|name| bundle.get(name)) {
        return lines.push_image(|| {
            Ok(BASE64_STANDARD
                .decode(joined(image).split_ascii_whitespace().collect::<String>())?)
        });
    }
    let types = bundle.as_object().into_iter().flatten().map(|(name, _)| name);
    for name in types.filter(|name| name.contains('/') && !name.starts_with("text/")) {
        lines.push(&format!("[Not shown: {name}]"));
    }
}

/// Text is stored as one string, or as a list of its lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        _ => text.as_str().unwrap_or_default().to_owned(),
    }
}

/// Without colours, and with only the last state of a progress bar.
fn as_on_a_terminal(text: &str) -> String {
    let line = |line: &str| {
        let mut states = line.rsplit('\r').map(|state| {
            // The stripper would drop tabs too.
            state.split('\t').map(strip_ansi_escapes::strip_str).collect::<Vec<_>>().join("\t")
        });
        states.find(|state| !state.is_empty()).unwrap_or_default()
    };
    let plain = |it: &str| if it.contains(['\r', '\x1b']) { line(it) } else { it.to_owned() };
    text.split('\n').map(plain).collect::<Vec<_>>().join("\n")
}

/// Leaves out the bodies of long `data:` URLs, as pasted images have.
fn push_text(text: &str, lines: &mut Lines) {
    const MARK: &str = ";base64,";
    let mut pieces = text.split(MARK);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest =
            piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
        text.extend(if piece.len() - rest.len() > 200 {
            [MARK, "[…]", rest]
        } else {
            [MARK, "", piece]
        });
    }
    if !text.is_empty() {
        lines.push(text.strip_suffix('\n').unwrap_or(&text));
    }
}
