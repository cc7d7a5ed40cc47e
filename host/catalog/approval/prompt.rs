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

pub fn of(offer: &Offer, arguments: &Value) -> String {
    let is_fs = offer.plugin.config.source.is_bundled("fs");
    let shown = is_fs.then(|| file_change(&offer.item().name, arguments)).flatten();
    let shown = shown.unwrap_or_else(|| format!("{arguments:#}"));
    visible(&format!("Allow the tool {} to run with these arguments?\n{shown}", offer.key))
}

/// For `toolcrib approve`, where the call may have come from any of the user's projects.
pub fn with_folders(offer: &Offer, arguments: &Value) -> String {
    let (prompt, files) = (of(offer, arguments), &offer.plugin.config.files);
    let grants = [("read", &files.read), ("write", &files.write)];
    let grants = grants.into_iter().filter(|(_, folders)| !folders.is_empty());
    grants.fold(prompt, |prompt, (verb, folders)| {
        prompt + &visible(&format!("\nIt may {verb} in {folders:?}."))
    })
}

/// Each line of text starts with a sign or a space, and each other argument is JSON on one line, so
/// nothing in them can pass for a line of the prompt's own.
fn file_change(tool: &str, arguments: &Value) -> Option<String> {
    let text = |name| arguments[name].as_str();
    let (texts, heading, changes) = match tool {
        "write" => {
            let lines = text("content")?.split_terminator('\n');
            (&["content"][..], "content:", lines.map(|line| (ChangeTag::Insert, line)).collect())
        }
        "edit" => (&["old", "new"][..], "old (-) and new (+):", diff(text("old")?, text("new")?)),
        _ => return None,
    };
    let others = arguments.as_object()?.iter().filter(|(name, _)| !texts.contains(&name.as_str()));
    let mut shown: String = others.map(|(name, value)| format!("{name}: {value}\n")).collect();
    shown += heading;
    shown.extend(changes.iter().map(|(sign, line)| format!("\n{sign} {line}")));

    // A long text scrolls the path out of sight, so the last line repeats it.
    let count = |wanted| match changes.iter().filter(|(sign, _)| *sign == wanted).count() {
        1 => "1 line".to_owned(),
        lines => format!("{lines} lines"),
    };
    let (added, path) = (count(ChangeTag::Insert), &arguments["path"]);
    let summary = match tool {
        "edit" if arguments["all"] == true => {
            format!(
                "removes {} and adds {added} at every match in {path}",
                count(ChangeTag::Delete)
            )
        }
        "edit" => format!("removes {} and adds {added} in {path}", count(ChangeTag::Delete)),
        _ if arguments["overwrite"] == true => format!("replaces all of {path} with {added}"),
        _ => format!("writes {added} to {path}"),
    };
    Some(format!("{shown}\nThat {summary}."))
}

fn diff<'a>(old: &'a str, new: &'a str) -> Vec<(ChangeTag, &'a str)> {
    // A last line break is a line of its own only where the two differ in it.
    let ends_alike = old.ends_with('\n') && (new.is_empty() || new.ends_with('\n'));
    let lines = |text: &'a str| match text.strip_suffix('\n').filter(|_| ends_alike) {
        _ if text.is_empty() => Vec::new(),
        shorter => shorter.unwrap_or(text).split('\n').collect(),
    };
    let (old, new, deadline) = (lines(old), lines(new), Some(Instant::now() + DIFF_TIME));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
    changes.map(|change| (change.tag(), change.value())).collect()
}
