//! One page of matches and their context, written as grep writes them.

use std::cell::Cell;
use std::io;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkContextKind, SinkMatch};

use super::decoded::Flaw;
use crate::page::{self, Page};

const MAX_MATCHES: usize = 200;

pub struct Matches<'a> {
    pub matcher: &'a RegexMatcher,
    /// Of the file being searched, so far.
    pub flaw: &'a Cell<Option<Flaw>>,
    pub page: Page,
    pub path: String,
    /// Matches skipped or shown.
    pub seen: usize,
    pub is_full: bool,
    offset: usize,
    has_context: bool,
    /// The last line shown of this file.
    last_line: Option<u64>,
    /// Context that waits for its match, so that a page never ends between the two.
    before: Vec<String>,
    /// The page's length before the last match.
    last_start: usize,
}

impl<'a> Matches<'a> {
    pub fn new(
        matcher: &'a RegexMatcher,
        flaw: &'a Cell<Option<Flaw>>,
        offset: usize,
        has_context: bool,
    ) -> Self {
        Self {
            matcher,
            flaw,
            page: Page::default(),
            path: String::new(),
            seen: 0,
            is_full: false,
            offset,
            has_context,
            last_line: None,
            before: Vec::new(),
            last_start: 0,
        }
    }

    pub fn begin_file(&mut self, path: String) {
        (self.path, self.last_line) = (path, None);
    }

    fn format(&mut self, number: Option<u64>, bytes: &[u8], mark: char, focus: usize) -> String {
        let number = number.unwrap_or_default();
        let is_gap = self.last_line.replace(number) != Some(number - 1);
        let is_first = self.seen == self.offset && self.before.is_empty();
        let gap = if self.has_context && is_gap && !is_first { "--\n" } else { "" };
        let line = String::from_utf8_lossy(bytes);
        let line = match page::clip(line.trim_end_matches(['\r', '\n']), focus) {
            line if self.flaw.get().is_some() && line.contains('\u{fffd}') => {
                "[a line with undecodable text]".into()
            }
            line => line,
        };
        format!("{gap}{}{mark}{number}{mark}{line}", page::one_line(&self.path))
    }
}

impl Sink for Matches<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if self.seen >= self.offset {
            let first = self.matcher.find(found.bytes()).ok().flatten();
            let focus = first.map_or(0, |first| first.start());
            let line = self.format(found.line_number(), found.bytes(), ':', focus);
            let mut lines = std::mem::take(&mut self.before);
            lines.push(line);
            let shown = self.seen - self.offset;
            self.last_start = self.page.length();
            // A page always gains a match, if need be without its context.
            self.is_full = shown == MAX_MATCHES
                || !(self.page.push(&lines.join("\n"))
                    || shown == 0 && self.page.push(&lines[lines.len() - 1]));
        }
        self.seen += usize::from(!self.is_full);
        Ok(!self.is_full)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        let is_after = *context.kind() == SinkContextKind::After;
        if self.seen >= self.offset.saturating_add(usize::from(is_after)) {
            let line = self.format(context.line_number(), context.bytes(), '-', 0);
            if !is_after {
                self.before.push(line);
            } else if !self.page.push(&line) && self.seen > self.offset + 1 {
                // The match moves to the next page, where its context will fit.
                self.page.end_at(self.last_start);
                (self.seen, self.is_full) = (self.seen - 1, true);
            }
        }
        Ok(!self.is_full)
    }
}
