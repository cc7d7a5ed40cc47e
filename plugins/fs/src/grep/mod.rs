//! `grep`: the lines that match a pattern, and an account of what couldn't be searched.

mod decoded;
mod matches;

use std::cell::Cell;
use std::ops::ControlFlow;

use grep_matcher::LineTerminator;
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{Searcher, SearcherBuilder};
use toolcrib_sdk::{Result, bail, tool};

use self::decoded::{Decoded, Flaw};
use self::matches::Matches;
use crate::disk::{self, Descriptor, DescriptorFlags, Disk, Io, Kind};
use crate::page::{self, Page};
use crate::walk::{Filter, Skipped, Walk, note_other_folders};
use crate::{hidden, text};

const MAX_CONTEXT: usize = 20;
const MAX_LINE_BYTES: usize = 32 << 20;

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
    /// Matches to skip, for the next page.
    offset: Option<usize>,
) -> Result<String> {
    let (path, context, offset) = (disk::or_base(&path), context.unwrap_or(0), offset.unwrap_or(0));
    if context > MAX_CONTEXT {
        bail!("`context` can be at most {MAX_CONTEXT}. Read more with `cat`.");
    }
    let matcher = RegexMatcherBuilder::new()
        .case_insensitive(ignore_case == Some(true))
        .fixed_strings(literal == Some(true))
        .multi_line(true)
        .crlf(true)
        .build(&pattern)
        .map_err(|error| {
            let error = error.to_string();
            let error = page::clip(&error, error.len());
            format!("Bad `pattern`: {error}\nIt must match within a line. For plain text, pass literal=true.")
        })?;
    let flaw = Cell::new(None);
    let mut search = Search {
        searcher: SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .before_context(context)
            .after_context(context)
            .bom_sniffing(false)
            .heap_limit(Some(MAX_LINE_BYTES))
            .build(),
        encoding: text::encoding_named(encoding.as_deref())?,
        matches: Matches::new(&matcher, &flaw, offset, context > 0),
        skipped: Default::default(),
        hidden: 0,
    };
    let disk = Disk::for_path(path)?;
    let start = disk.open(path)?;
    let mut walk = Walk::new(&disk, path, no_ignore != Some(true));
    let glob = text::given(glob.as_deref());
    let filter = glob.map(|glob| Filter::new(glob, false, &walk)).transpose()?;
    let flow = if start.get_type() == Ok(Kind::Directory) {
        let flow = walk.run(&start, u32::MAX, &mut |entry| {
            let is_wanted = filter.as_ref().is_none_or(|filter| filter.accepts(&entry));
            if entry.is_ignored
                || matches!(entry.kind, Kind::Directory | Kind::SymbolicLink)
                || !is_wanted
            {
                return ControlFlow::Continue(());
            }
            let file = match entry.kind {
                Kind::RegularFile => disk::open(entry.folder, entry.name, DescriptorFlags::READ),
                _ => Err(disk::ErrorCode::Unsupported),
            };
            search.file(file, disk::join(path, entry.path))
        });
        flow.map_err(disk.cannot("search", path))?
    } else {
        search.file(Ok(start), path.to_owned())
    };
    let mut page = search.matches.page;
    walk.hidden += search.hidden;
    walk.note_outcome(&mut page, flow, search.matches.seen, offset);
    note_other_folders(&mut page, &disk, path);
    note_skipped(&mut page, &search.skipped, search.encoding.name());
    Ok(page.finish())
}

struct Search<'a> {
    searcher: Searcher,
    encoding: &'static encoding_rs::Encoding,
    matches: Matches<'a>,
    /// Indexed by [`Flaw`].
    skipped: [Skipped; 4],
    /// The files that the host hid for what they hold.
    hidden: u32,
}

impl Search<'_> {
    fn file(&mut self, file: Io<Descriptor>, path: String) -> ControlFlow<()> {
        if file.is_err()
            && let count @ 1.. = hidden::take_count()
        {
            self.hidden += count;
            return ControlFlow::Continue(());
        }
        self.matches.begin_file(path);
        let flaw = file.map_or(Some(Flaw::Unreadable), |file| {
            let Matches { matcher, flaw, .. } = self.matches;
            let text = Decoded::new(file, self.encoding, flaw);
            let outcome = self.searcher.search_reader(matcher, text, &mut self.matches);
            let flaw = flaw.take();
            // The reader never fails, which leaves only the searcher's own limit.
            outcome.map_or(Some(Flaw::LongLine), |()| flaw)
        });
        if let Some(flaw) = flaw {
            self.skipped[flaw as usize].add(&self.matches.path);
        }
        if self.matches.is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

fn note_skipped(page: &mut Page, skipped: &[Skipped; 4], encoding: &str) {
    let reasons = [
        (Flaw::Binary, "binary".to_owned()),
        (Flaw::Undecodable, format!("not valid {encoding}, so pass `encoding`")),
        (Flaw::Unreadable, "unreadable".to_owned()),
        (Flaw::LongLine, format!("with a line over {} MiB", MAX_LINE_BYTES >> 20)),
    ];
    let parts = reasons.into_iter().filter_map(|(flaw, reason)| {
        let files = &skipped[flaw as usize];
        (files.count > 0).then(|| format!("{} {reason} ({})", files.count, files.examples()))
    });
    let parts: Vec<_> = parts.collect();
    if !parts.is_empty() {
        let files = page::count(skipped.iter().map(|files| files.count).sum(), "file");
        page.note(format!("Couldn't search {files} in full: {}.", parts.join("; ")));
    }
}
