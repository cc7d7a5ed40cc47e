//! What a person reads before they approve a call.
//!
//! It is made from the arguments alone, so a client learns nothing of a file by asking.

use std::time::{Duration, Instant};

use serde_json::Value;
use similar::{Algorithm, ChangeTag};

use crate::catalog::Offer;
use crate::text::visible;

/// After this, the rest of a diff is shown as all removed and all added.
const DIFF_TIME: Duration = Duration::from_millis(100);
const SHORT_TEXT_LINES: usize = 10;
const SHORT_LINE_BYTES: usize = 60;

pub fn of(offer: &Offer, arguments: &Value) -> String {
    let (tool, is_fs) = (&offer.key, offer.plugin.config.source.is_bundled("fs"));
    let change = is_fs.then(|| file_change(offer, arguments)).flatten();
    visible(&change.unwrap_or_else(|| {
        let question = format!("Allow the tool {tool} to run with these arguments?");
        let shown = format!("{arguments:#}");
        // A long text scrolls the question out of sight.
        let is_long = shown.lines().map(|line| 1 + line.len() / SHORT_LINE_BYTES).sum::<usize>()
            > SHORT_TEXT_LINES;
        format!("{question}\n{shown}")
            + &if is_long { format!("\n{question}") } else { String::new() }
    }))
}

/// For `toolcrib approve`, where the call may have come from any of the user's projects.
pub fn with_folders(offer: &Offer, arguments: &Value) -> String {
    let (prompt, files) = (of(offer, arguments), &offer.plugin.config.grants.files.settings);
    let grants = [("read", &files.read), ("write", &files.write)];
    let grants = grants.into_iter().filter(|(_, folders)| !folders.is_empty());
    grants.fold(prompt, |prompt, (verb, folders)| {
        prompt + &visible(&format!("\nIt may {verb} in {folders:?}."))
    })
}

/// Each line of text starts with a sign or a space, and each other argument is JSON on one line, so
/// nothing in them can pass for a line of the prompt's own. Claude Code shows only the first three
/// lines, so the first says what happens, and none is spent on a heading.
fn file_change(offer: &Offer, arguments: &Value) -> Option<String> {
    let (tool, text) = (offer.item().name.as_str(), |name| arguments[name].as_str());
    // Like the plugin, this takes a list of blanks for no list.
    let is_blank = |edit: &Value| edit["old"] == "" && edit["new"] == "";
    let listed = arguments["edits"].as_array().filter(|edits| !edits.iter().all(is_blank));
    let (shown_already, changes) = match tool {
        "delete" => return deletion(offer, arguments),
        "write" => {
            let lines = text("content")?.split_terminator('\n');
            (&["path", "content"][..], vec![lines.map(|line| (ChangeTag::Insert, line)).collect()])
        }
        "edit" => match listed {
            Some(edits) => (&["path", "edits"][..], diffs(edits)?),
            None => {
                (&["path", "old", "new"][..], vec![diff(text("old")?, text("new")?, deadline())])
            }
        },
        _ => return None,
    };
    let count = |wanted| changes.iter().flatten().filter(|(sign, _)| *sign == wanted).count();
    let (path, inserted) = (&arguments["path"], count(ChangeTag::Insert));
    let added = format!("{inserted} line{}", if inserted == 1 { "" } else { "s" });
    let action = match tool {
        // The text may be only part of a line, so this can't say that lines are removed.
        "edit" => format!(
            "{} {}{} in {path} (diff: -{} +{inserted})",
            if arguments["dry_run"] == true { "preview replacing" } else { "replace" },
            if arguments["all"] == true { "every match of " } else { "" },
            if changes.len() == 1 {
                "this text".into()
            } else {
                format!("{} texts", changes.len())
            },
            count(ChangeTag::Delete),
        ),
        _ if arguments["overwrite"] == true => format!("replace all of {path} with {added}"),
        _ if arguments["append"] == true => format!("append {added} to {path}"),
        _ => format!("write {added} to {path}"),
    };
    let question = format!("Allow {} to {action}?", offer.key);

    let mut prompt = question.clone();
    for (name, value) in arguments.as_object()? {
        if !shown_already.contains(&name.as_str()) {
            prompt += &format!("\n{name}: {value}");
        }
    }
    for (index, lines) in changes.iter().enumerate() {
        prompt.extend((changes.len() > 1).then(|| format!("\nEdit {}:", index + 1)));
        prompt.extend(lines.iter().map(|(sign, line)| format!("\n{sign} {line}")));
    }
    // A long text scrolls the question out of sight, and a long line wraps to look like a new one.
    let may_wrap = |(_, line): &(_, &str)| line.len() > SHORT_LINE_BYTES || line.contains('\t');
    let mut lines = changes.iter().flatten();
    if lines.clone().count() > SHORT_TEXT_LINES || lines.any(may_wrap) {
        prompt += &format!("\n{question}");
    }
    Some(prompt)
}

/// A long path is left to the general prompt, which repeats its question.
fn deletion(offer: &Offer, arguments: &Value) -> Option<String> {
    let path =
        Some(arguments["path"].to_string()).filter(|path| path.len() <= 5 * SHORT_LINE_BYTES)?;
    let beneath = if arguments["recursive"] == true { ", with all that it holds" } else { "" };
    Some(format!("Allow {} to delete {path}{beneath}?", offer.key))
}

fn deadline() -> Instant {
    Instant::now() + DIFF_TIME
}

fn diffs(edits: &[Value]) -> Option<Vec<Vec<(ChangeTag, &str)>>> {
    let deadline = deadline();
    edits.iter().map(|it| Some(diff(it["old"].as_str()?, it["new"].as_str()?, deadline))).collect()
}

fn diff<'a>(old: &'a str, new: &'a str, deadline: Instant) -> Vec<(ChangeTag, &'a str)> {
    // A last line break is a line of its own only where the two differ in it.
    let ends_alike = old.ends_with('\n') && (new.is_empty() || new.ends_with('\n'));
    let lines = |text: &'a str| match text.strip_suffix('\n').filter(|_| ends_alike) {
        _ if text.is_empty() => Vec::new(),
        shorter => shorter.unwrap_or(text).split('\n').collect(),
    };
    let (old, new, deadline) = (lines(old), lines(new), Some(deadline));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
    changes.map(|change| (change.tag(), change.value())).collect()
}
