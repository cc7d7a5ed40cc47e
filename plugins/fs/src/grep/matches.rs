//! One file's matches and their context, written as grep writes them.

use std::borrow::Cow;
use std::io;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkContextKind, SinkMatch};

use crate::listing::Listing;
use crate::page;

pub struct Matches<'a> {
    matcher: &'a RegexMatcher,
    listing: &'a mut Listing,
    path: &'a str,
    /// The lines before the first that the searcher is given.
    lines_before: i64,
    /// Matches before this line were on earlier pages.
    first_line: i64,
    /// The line of the match that the next page starts with.
    pub next_line: Option<i64>,
    last_shown: Option<i64>,
    /// Context that waits for its match, so that a page never ends between the two.
    before: Vec<String>,
    /// The last match's line, and the page's length before it.
    last_match: Option<(i64, usize)>,
}

impl<'a> Matches<'a> {
    pub fn new(
        matcher: &'a RegexMatcher,
        listing: &'a mut Listing,
        path: &'a str,
        lines_before: i64,
        first_line: i64,
    ) -> Self {
        Self {
            matcher,
            listing,
            path,
            lines_before,
            first_line,
            next_line: None,
            last_shown: None,
            before: Vec::new(),
            last_match: None,
        }
    }

    fn number(&self, counted: Option<u64>) -> i64 {
        self.lines_before + counted.unwrap_or_default() as i64
    }

    fn format(&mut self, searcher: &Searcher, number: i64, bytes: &[u8], mark: char) -> String {
        let is_gap = self.last_shown.replace(number) != Some(number - 1);
        let is_first = self.listing.seen == self.listing.offset && self.before.is_empty();
        let gap = if searcher.after_context() > 0 && is_gap && !is_first { "--\n" } else { "" };
        let line = String::from_utf8_lossy(bytes);
        let line = self.excerpt(line.trim_end_matches(['\r', '\n']), mark == ':');
        format!("{gap}{}{mark}{number}{mark}{line}", page::one_line(self.path))
    }

    /// The part of a line to show. Of a progress bar, that is the last state that matches.
    fn excerpt<'l>(&self, line: &'l str, is_match: bool) -> Cow<'l, str> {
        let find = |text: &str| match is_match {
            true => self.matcher.find(text.as_bytes()).ok().flatten().map(|found| found.start()),
            false => (!text.trim().is_empty()).then_some(0),
        };
        if memchr::memchr(b'\r', line.as_bytes()).is_none() {
            return page::clip(line, find(line).unwrap_or(0));
        }
        let mut end = line.len();
        for state in line.rsplit('\r') {
            if let Some(focus) = find(state) {
                let mark = |is_cut| if is_cut { "[…]" } else { "" };
                let (before, after) = (mark(end > state.len()), mark(end < line.len()));
                return [before, &page::clip(state, focus), after].concat().into();
            }
            end = end.saturating_sub(state.len() + 1);
        }
        page::clip(line, 0)
    }
}

impl Sink for Matches<'_> {
    type Error = io::Error;

    fn matched(&mut self, searcher: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let number = self.number(found.line_number());
        if number < self.first_line {
            self.before.clear();
            return Ok(true);
        }
        if self.listing.seen >= self.listing.offset {
            let line = self.format(searcher, number, found.bytes(), ':');
            let mut lines = std::mem::take(&mut self.before);
            lines.push(line);
            let (has_room, is_first) =
                (self.listing.has_room(), self.listing.seen == self.listing.offset);
            let page = &mut self.listing.page;
            self.last_match = Some((number, page.length()));
            // A page always gains a match, if need be without its context.
            if !(has_room && page.push(&lines.join("\n"))
                || is_first && page.push(&lines[lines.len() - 1]))
            {
                self.next_line = Some(number);
                return Ok(false);
            }
        }
        self.listing.seen += 1;
        Ok(true)
    }

    fn context(&mut self, searcher: &Searcher, context: &SinkContext) -> io::Result<bool> {
        let (number, is_after) =
            (self.number(context.line_number()), *context.kind() == SinkContextKind::After);
        if !is_after && self.listing.seen >= self.listing.offset {
            let line = self.format(searcher, number, context.bytes(), '-');
            self.before.push(line);
        } else if is_after && let Some((match_line, length)) = self.last_match {
            let line = self.format(searcher, number, context.bytes(), '-');
            if !self.listing.page.push(&line) && self.listing.seen > self.listing.offset + 1 {
                // The match moves to the next page, where its context will fit.
                self.listing.page.end_at(length);
                self.next_line = Some(match_line);
            }
        }
        Ok(self.next_line.is_none())
    }
}
