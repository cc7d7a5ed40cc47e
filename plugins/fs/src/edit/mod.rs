//! `edit`: replacing exact text, and no byte besides.

mod diff;
mod locate;
mod splice;

use toolcrib_sdk::{Result, bail, tool};

use crate::disk::{self, DescriptorFlags, Disk};
use crate::page::{self, Page};
use crate::text::{self, Format};
use crate::write;

/// The file is in memory several times over, and a plugin has 256 MiB by default.
const MAX_FILE_BYTES: usize = 32 << 20;

/// Replace exact text in a file, and return the diff. Keeps its encoding and line endings.
#[tool(requires = "write")]
pub fn edit(
    /// The file: absolute, or relative to the first granted folder.
    path: String,
    /// The text to replace, exactly as the file has it. It must occur once, unless all is true.
    old: String,
    /// The text to put in its place. Empty deletes it.
    new: String,
    /// Replace every occurrence.
    all: Option<bool>,
    /// Show the diff, and change nothing.
    dry_run: Option<bool>,
    /// Only if the file isn't UTF-8, e.g. shift_jis.
    encoding: Option<String>,
) -> Result<String> {
    let (old, new) = (text::with_lf(old.into()), text::with_lf(new.into()));
    if old.is_empty() {
        bail!("`old` is empty. Give the text to replace, or create a file with `write`.");
    }
    if old == new {
        bail!(
            "`old` and `new` are the same, line endings aside, so there is nothing to change. To change a file's line endings, use `write` with convert=true."
        );
    }
    let disk = Disk::for_path(&path)?;
    let cannot_edit = disk.cannot("edit", &path);
    let flags = DescriptorFlags::READ | DescriptorFlags::WRITE;
    let file = disk::open(&disk.base, &path, flags).map_err(&cannot_edit)?;
    if file.stat().map_err(&cannot_edit)?.size > MAX_FILE_BYTES as u64 {
        bail!("{path} is over the {} MiB that `edit` takes.", MAX_FILE_BYTES >> 20);
    }
    let bytes = disk::read(&file, 0, usize::MAX).map_err(&cannot_edit)?;
    drop(file);
    let format = Format::of(&bytes, text::encoding_named(encoding.as_deref())?);
    if format.is_binary(&bytes) {
        bail!("{path} is a binary file. {}", text::NUL_ADVICE);
    }
    let stored =
        format.decode(&bytes[format.bom_length..]).ok_or_else(|| format.not_text(&path))?;
    let text = text::with_lf(stored.as_ref().into());
    let starts = locate::matches(&text, &old, all == Some(true))?;
    if text.len() as u64 + starts.len() as u64 * new.len() as u64 > 2 * MAX_FILE_BYTES as u64 {
        bail!("The result would be over {} MiB.", (2 * MAX_FILE_BYTES) >> 20);
    }
    let change = Change::new(starts, &old, &new);
    let edited = splice::apply(&change, &bytes, &stored, format)?;

    let mut page = Page::default();
    let occurrences = page::count(change.starts.len(), "occurrence");
    let verb = if dry_run == Some(true) { "Dry run: would replace" } else { "Replaced" };
    page.push(&format!("{verb} {occurrences} in {}.", disk.absolute(&path)));
    diff::show(&mut page, &text, &change);
    // Last, so that nothing can fail once the file has changed.
    if dry_run != Some(true) {
        write::save(&disk.base, &path, &edited, true).map_err(&cannot_edit)?;
    }
    Ok(page.finish())
}

/// What differs between `old` and `new`, and where, in the text with LF endings.
struct Change<'a> {
    starts: Vec<usize>,
    removed_length: usize,
    inserted: &'a str,
}

impl<'a> Change<'a> {
    /// Leaves out what the two share at either end, so that those bytes are never rewritten.
    fn new(mut starts: Vec<usize>, old: &str, new: &'a str) -> Self {
        let prefix = shared_length(old.chars().zip(new.chars()));
        let (old, new) = (&old[prefix..], &new[prefix..]);
        let suffix = shared_length(old.chars().rev().zip(new.chars().rev()));
        starts.iter_mut().for_each(|start| *start += prefix);
        Self { starts, removed_length: old.len() - suffix, inserted: &new[..new.len() - suffix] }
    }
}

fn shared_length(pairs: impl Iterator<Item = (char, char)>) -> usize {
    pairs.take_while(|(a, b)| a == b).map(|(shared, _)| shared.len_utf8()).sum()
}

fn count_newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
