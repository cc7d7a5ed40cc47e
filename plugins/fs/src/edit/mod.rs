//! `edit`: replacing exact text, and no byte besides.

mod change;
mod diff;
mod locate;
mod splice;

use std::borrow::Cow;

use encoding_rs::UTF_8;
use toolcrib_sdk::schemars::JsonSchema;
use toolcrib_sdk::serde::Deserialize;
use toolcrib_sdk::{Result, bail, tool};

use self::change::Change;
use crate::disk::{self, DescriptorFlags, Disk};
use crate::file::refuse_gzip;
use crate::page::{self, Page};
use crate::save::save;
use crate::text::{self, Format};

/// The file is in memory several times over, and a plugin has 256 MiB by default.
const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_EDITS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(crate = "toolcrib_sdk::serde", deny_unknown_fields)]
#[schemars(crate = "toolcrib_sdk::schemars")]
pub struct Edit {
    old: String,
    new: String,
}

/// Replace exact text in a file, and return the diff. Keeps its encoding and line endings.
#[tool(requires = "write")]
pub fn edit(
    /// The file: absolute, or relative to the first granted folder.
    path: String,
    /// The text to replace, exactly as the file has it. It must occur once, unless all is true.
    old: Option<String>,
    /// The text to put in its place. Empty deletes it.
    new: Option<String>,
    /// Instead of old and new: several replacements, made in order. If one fails, none is made.
    edits: Option<Vec<Edit>>,
    /// Replace every occurrence.
    all: Option<bool>,
    /// Show the diff, and change nothing.
    dry_run: Option<bool>,
    /// Only if the file isn't UTF-8, e.g. shift_jis.
    encoding: Option<String>,
) -> Result<String> {
    let mut edits = gather(old, new, edits.unwrap_or_default())?;
    let disk = Disk::for_path(&path)?;
    let path = disk.spelling(&path)?;
    let cannot_edit = disk.cannot("edit", &path);
    let flags = DescriptorFlags::READ | DescriptorFlags::WRITE;
    let file = disk::open(&disk.base, &path, flags).map_err(&cannot_edit)?;
    if file.stat().map_err(&cannot_edit)?.size > MAX_FILE_BYTES as u64 {
        bail!("{path} is over the {} MiB that `edit` takes.", MAX_FILE_BYTES >> 20);
    }
    let bytes = disk::read(&file, 0, usize::MAX).map_err(&cannot_edit)?;
    drop(file);
    refuse_gzip(&path, &bytes)?;
    let mut format = Format::of(&bytes, text::encoding_named(encoding.as_deref())?);
    if format.is_binary(&bytes) {
        bail!("{path} is a binary file. {}", text::NUL_ADVICE);
    }
    let body = &bytes[format.bom_length..];
    // `cat` shows CR endings as LF. With both kinds in a file, each must be given as it is.
    format.has_cr_endings = format.has_cr_endings && format.count_lines(body) == 0;
    let with_lf = format.has_cr_endings.then(|| format.cr_to_lf(body));
    for Edit { old, new } in edits.iter_mut().filter(|_| format.has_cr_endings) {
        (*old, *new) = (old.replace('\r', "\n"), new.replace('\r', "\n"));
    }
    let (stored, has_bad_bytes) =
        format.encoding.decode_without_bom_handling(with_lf.as_deref().unwrap_or(body));
    // Only in UTF-8 can a bad byte be told from the characters around it.
    if has_bad_bytes && (format.encoding != UTF_8 || stored.len() > 2 * MAX_FILE_BYTES) {
        bail!(
            "{path} is not valid {} text. Pass its `encoding`, such as {}.",
            format.encoding.name(),
            text::EXAMPLES
        );
    }
    let is_in_doubt =
        has_bad_bytes && format.bom_length == 0 && text::given(encoding.as_deref()).is_none();
    let advice = format!(
        " Some of its bytes aren't UTF-8. Pass its `encoding`: utf-8, or one such as {}.",
        text::EXAMPLES
    );
    let advice = if is_in_doubt { &advice } else { "" };
    let text = text::with_lf(stored.as_ref().into());
    let (changes, count) =
        plan(&text, &edits, all == Some(true)).map_err(|error| error + advice)?;
    if is_in_doubt && !changes.iter().all(|change| suits_any_encoding(&text, change)) {
        bail!("This edit could garble {path}; nothing was changed.{advice}");
    }
    let edited = splice::apply(&changes, &bytes, &stored, format, has_bad_bytes)?;

    let mut page = Page::default();
    let occurrences = page::count(count, "occurrence");
    let verb = if dry_run == Some(true) { "Dry run: would replace" } else { "Replaced" };
    page.push(&format!("{verb} {occurrences} in {}.", disk.absolute(&path)));
    diff::show(&mut page, &text, &changes);
    // Last, so that nothing can fail once the file has changed.
    if dry_run != Some(true) {
        save(&disk.base, &path, &edited, true).map_err(&cannot_edit)?;
    }
    Ok(page.finish())
}

/// The edits that were asked for, in either way, with LF endings.
fn gather(old: Option<String>, new: Option<String>, mut edits: Vec<Edit>) -> Result<Vec<Edit>> {
    // Small models fill in every field.
    let is_blank = |text: &Option<String>| text.as_deref().is_none_or(str::is_empty);
    if edits.iter().all(|edit| edit.old.is_empty() && edit.new.is_empty()) {
        let Some((old, new)) = old.zip(new) else {
            bail!("Give both `old` and `new`, or `edits`.")
        };
        edits = vec![Edit { old, new }];
    } else if !is_blank(&old) || !is_blank(&new) {
        bail!("Give `old` and `new`, or `edits`, not both.");
    } else if edits.len() > MAX_EDITS {
        bail!("`edits` may hold {MAX_EDITS} edits. Make several calls.");
    }
    let with_lf = |text: String| text::with_lf(text.into()).into_owned();
    Ok(edits.into_iter().map(|it| Edit { old: with_lf(it.old), new: with_lf(it.new) }).collect())
}

/// What all the edits change in `text`, and how many occurrences they replace.
fn plan<'a>(text: &str, edits: &'a [Edit], all: bool) -> Result<(Vec<Change<'a>>, usize), String> {
    let (mut changes, mut count) = (Vec::new(), 0);
    for (index, Edit { old, new }) in edits.iter().enumerate() {
        let which = |error| match edits.len() {
            1 => error,
            total => format!("Edit {} of {total} failed, so none was made. {error}", index + 1),
        };
        let current: Cow<str> = if index == 0 {
            text.into()
        } else {
            change::apply(text, 0..text.len(), &changes).into()
        };
        let starts = locate::matches(&current, old, new, all).map_err(which)?;
        count += starts.len();
        if count > locate::MAX_OCCURRENCES {
            return Err(format!("The edits replace over {} occurrences.", locate::MAX_OCCURRENCES));
        }
        let more = change::at(starts, old, new);
        if current.len() as i64 + change::growth(&more) > 2 * MAX_FILE_BYTES as i64 {
            return Err(format!("The result would be over {} MiB.", (2 * MAX_FILE_BYTES) >> 20));
        }
        changes = if index == 0 { more } else { change::combine(changes, &current, &more) };
    }
    // One edit may take back another.
    changes.retain(|change| text[change.range.clone()] != change.inserted);
    if changes.is_empty() {
        return Err("The edits cancel each other out, so there is nothing to change.".to_owned());
    }
    Ok((changes, count))
}

/// For a file that may be in another encoding. In Shift_JIS and GBK, what follows a byte that isn't
/// ASCII may look like a letter, and be the rest of that character.
fn suits_any_encoding(text: &str, Change { range, inserted }: &Change) -> bool {
    let may_be_inside = |at: usize| {
        !text[..at].bytes().next_back().is_none_or(|before| before.is_ascii())
            && text.as_bytes().get(at).is_some_and(|&after| after >= b'0')
    };
    inserted.is_ascii() && !may_be_inside(range.start) && !may_be_inside(range.end)
}

fn count_newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
