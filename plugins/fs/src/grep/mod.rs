//! `grep`: the lines that match a pattern, and an account of what couldn't be searched.

mod decoded;
mod flaws;
mod matches;
mod search;

use std::ops::ControlFlow;

use grep_matcher::LineTerminator;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::SearcherBuilder;
use toolcrib_sdk::schemars::JsonSchema;
use toolcrib_sdk::serde::Deserialize;
use toolcrib_sdk::{Result, bail, tool};

use self::flaws::{Flaws, MAX_LINE_BYTES};
use self::search::Search;
use crate::disk::{self, DescriptorFlags, Disk, Kind};
use crate::find::MAX_PATHS;
use crate::listing::{Cursor, Listing};
use crate::walk::{Walk, note_other_folders};
use crate::{page, text};

const MAX_CONTEXT: usize = 20;
const MAX_MATCHES: usize = 200;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(crate = "toolcrib_sdk::serde", rename_all = "lowercase")]
#[schemars(crate = "toolcrib_sdk::schemars")]
pub enum Output {
    Lines,
    Files,
    Count,
}

/// Search inside files. Returns path:line:text.
#[tool(read_only, requires = "read")]
#[expect(clippy::too_many_arguments, reason = "they are the tool's arguments")]
pub fn grep(
    /// A regular expression, matched within one line.
    pattern: String,
    /// Folder or file to search. Default: the first granted folder.
    path: Option<String>,
    /// Search only files with such a name, e.g. *.py
    glob: Option<String>,
    /// Lines to show before and after each match, up to 20.
    #[schemars(extend("x-units" = ["line", "lines"]))]
    context: Option<usize>,
    ignore_case: Option<bool>,
    /// Take pattern as plain text.
    literal: Option<bool>,
    /// Also search what .gitignore lists.
    no_ignore: Option<bool>,
    /// Only if the files aren't UTF-8.
    encoding: Option<String>,
    /// Matches to skip.
    offset: Option<usize>,
    /// From the previous page's note.
    cursor: Option<String>,
    /// Default: lines. files gives only paths; count gives path:count.
    output: Option<Output>,
) -> Result<String> {
    let (path, output) = (disk::or_base(&path), output.unwrap_or(Output::Lines));
    let (context, max_items) = match output {
        Output::Lines => (context.unwrap_or(0), MAX_MATCHES),
        Output::Files | Output::Count => (0, MAX_PATHS),
    };
    if context > MAX_CONTEXT {
        bail!("`context` can be at most {MAX_CONTEXT}. Read more with `cat`.");
    }
    let cursor = Cursor::parse(cursor.as_deref())?;
    let mut search = Search {
        searcher: SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .line_number(output == Output::Lines)
            .before_context(context)
            .after_context(context)
            .bom_sniffing(false)
            .heap_limit(Some(MAX_LINE_BYTES))
            .build(),
        matcher: matcher(&pattern, ignore_case == Some(true), literal == Some(true))?,
        encoding: text::encoding_named(encoding.as_deref())?,
        output,
        listing: Listing::new(max_items, offset, cursor.as_ref()),
        cursor,
        flaws: Flaws::default(),
        hidden: 0,
        total: 0,
    };
    let disk = Disk::for_path(path)?;
    let path = &disk.spelling(path)?;
    let start = disk.open(path)?;
    let mut walk = Walk::new(&disk, path, no_ignore != Some(true));
    walk.resume(search.cursor.as_ref());
    let glob = text::given(glob.as_deref());
    let filter = glob.map(|glob| walk.filter(glob, false, &start)).transpose()?;
    let mut has_searched = false;
    if start.get_type() == Ok(Kind::Directory) {
        let walked = walk.run(&start, u32::MAX, &mut |entry| {
            if entry.is_ignored
                || matches!(entry.kind, Kind::Directory | Kind::SymbolicLink)
                || filter.as_ref().is_some_and(|filter| !filter.accepts(entry.path))
            {
                return ControlFlow::Continue(());
            }
            has_searched = true;
            let file = match entry.kind {
                Kind::RegularFile => disk::open(entry.folder, entry.name, DescriptorFlags::READ),
                _ => Err(disk::ErrorCode::Unsupported),
            };
            search.file(file, &disk::join(path, entry.path), entry.path)
        });
        _ = walked.map_err(disk.cannot("search", path))?;
    } else {
        has_searched = true;
        _ = search.file(Ok(start), path, "");
    }
    let Search { mut listing, flaws, hidden, total, .. } = search;
    let is_whole = listing.next.is_none() && !listing.is_resumed;
    if output == Output::Count && is_whole && listing.seen > 1 {
        listing.page.note(format!("{total} matching lines in {} files.", listing.seen));
    }
    walk.hidden += hidden;
    let mut page = walk.outcome(listing);
    if filter.is_some() && is_whole && !has_searched {
        page.note(
            "No file was searched, as none fits `glob`. Write an extension as *.py, and a folder as src/**.",
        );
    }
    note_other_folders(&mut page, &disk, path);
    flaws.note(&mut page);
    Ok(page.finish())
}

fn matcher(pattern: &str, ignore_case: bool, is_literal: bool) -> Result<RegexMatcher> {
    let mut builder = RegexMatcherBuilder::new();
    builder.case_insensitive(ignore_case).fixed_strings(is_literal).multi_line(true).crlf(true);
    builder.build(pattern).map_err(|error| {
        let error = error.to_string();
        let error = page::clip(&error, error.len());
        let advice = "It must match within a line. For plain text, pass literal=true.";
        format!("Bad `pattern`: {error}\n{advice}").into()
    })
}
