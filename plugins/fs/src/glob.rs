//! A `glob` argument, as people and models type it.

use std::cell::OnceCell;

use globset::{Glob, GlobBuilder, GlobSet};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use toolcrib_sdk::{Result, bail};

use crate::disk::{Descriptor, PathFlags};
use crate::names::fold;

const MAX_GLOBS: usize = 1000;

/// Accepts what matches any wanted pattern and no unwanted one.
#[derive(Default)]
pub struct Filter {
    wanted: Vec<Pattern>,
    unwanted: Vec<Pattern>,
}

impl Filter {
    /// `folder` is where the search starts, and `start` is its absolute path with a last slash.
    pub fn new(glob: &str, ignore_case: bool, folder: &Descriptor, start: &str) -> Result<Self> {
        let (mut filter, glob, start) = (Self::default(), fold(glob), fold(start));
        let mut globs = split_list(&glob);
        if globs.len() > MAX_GLOBS {
            bail!("`glob` may list {MAX_GLOBS} globs. Use wildcards, or make several calls.");
        }
        // What seems a list may be one name with a comma.
        let is_one_name = globs.len() > 1 && !glob.contains('!') && !is_array(&glob);
        globs.extend(is_one_name.then_some(&*glob));
        for glob in globs {
            let (patterns, glob) = match glob.strip_prefix('!') {
                Some(glob) => (&mut filter.unwanted, glob),
                None => (&mut filter.wanted, glob),
            };
            let built = readings(glob, folder)
                .into_iter()
                .map(|glob| Pattern::new(&glob, ignore_case, &start));
            let (valid, invalid): (Vec<_>, Vec<_>) = built.partition(Result::is_ok);
            for pattern in if valid.is_empty() { invalid } else { valid } {
                patterns.push(pattern?);
            }
        }
        Ok(filter)
    }

    /// `path` is from where the search starts.
    pub fn accepts(&self, path: &str) -> bool {
        let path = &*fold(path);
        let is_in = |patterns: &[Pattern], path| patterns.iter().any(|it| it.matches(path));
        // Leaving a folder out leaves out what is in it.
        let above = path.match_indices('/').map(|(end, _)| &path[..end]);
        (self.wanted.is_empty() || is_in(&self.wanted, path))
            && (self.unwanted.is_empty()
                || !above.chain([path]).any(|it| is_in(&self.unwanted, it)))
    }
}

fn is_array(glob: &str) -> bool {
    glob.starts_with("[\"") || glob.starts_with("['")
}

/// The globs in `*.ts,*.tsx`, `*.ts *.tsx`, `*.ts|*.tsx` or `["*.ts", "*.tsx"]`.
fn split_list(glob: &str) -> Vec<&str> {
    let list = glob.strip_suffix(']').filter(|_| is_array(glob)).map_or(glob, |list| &list[1..]);
    let (mut globs, mut start, mut depth, mut is_escaped) = (Vec::new(), 0, 0, false);
    for (at, letter) in list.char_indices().chain([(list.len(), ',')]) {
        let starts_glob = || ["*.", "**/", "!*"].iter().any(|it| list[at + 1..].starts_with(it));
        let is_separator = match letter {
            _ if at == list.len() => true,
            _ if is_escaped || depth > 0 => false,
            ',' | ';' | '|' => true,
            ' ' => starts_glob() && list[start..at].contains("*."),
            _ => false,
        };
        if is_separator {
            globs.push(unquoted(list[start..at].trim()));
            start = at + 1;
        } else if !is_escaped {
            depth +=
                i32::from(matches!(letter, '{' | '[')) - i32::from(matches!(letter, '}' | ']'));
        }
        is_escaped = !is_escaped && letter == '\\';
    }
    globs.retain(|glob| !glob.is_empty());
    // `*,*` asks for names with a comma, and not twice for every name.
    let is_list = !globs.is_empty() && !globs.iter().any(|it| *it == "*" && !glob.contains('!'));
    if is_list { globs } else { vec![glob] }
}

fn unquoted(glob: &str) -> &str {
    let inside = |quote| glob.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(glob)
}

/// What a glob may mean. Brackets and braces are also parts of names, as in `app/[id]/page.tsx`.
fn readings(glob: &str, folder: &Descriptor) -> Vec<String> {
    let literal = |part: &str| {
        let escaped = |letter: char| {
            if "[]{}".contains(letter) { format!("[{letter}]") } else { letter.into() }
        };
        part.chars().map(escaped).collect::<String>()
    };
    let mut readings = vec![glob.to_owned()];
    let is_paired = |open, close| glob.matches(open).count() == glob.matches(close).count();
    if let Some(at) = glob.find(['[', '{']).filter(|_| is_paired('[', ']') && is_paired('{', '}')) {
        let (folders, name) = glob.split_at(glob.rfind('/').map_or(0, |at| at + 1));
        let first = &glob[..glob[at..].find('/').map_or(glob.len(), |end| at + end)];
        // A name that exists is meant as it stands. An absolute one may lie outside the grant.
        if !first.starts_with(['/', '.']) && folder.stat_at(PathFlags::empty(), first).is_ok() {
            readings[0] = literal(first) + &glob[first.len()..];
        }
        readings.extend([literal(glob), literal(folders) + name]);
        readings.extend(glob.contains(", ").then(|| glob.replace(", ", ",")));
    }
    // Windows parts folders with backslashes.
    readings.extend(glob.contains('\\').then(|| glob.replace('\\', "/")));
    readings.dedup();
    readings
}

/// With no slash it matches names, and with one, paths from the search's start.
struct Pattern {
    glob: Glob,
    by_name: bool,
    for_ascii: GlobSet,
    for_unicode: OnceCell<Option<RegexMatcher>>,
}

impl Pattern {
    fn new(glob: &str, ignore_case: bool, start: &str) -> Result<Self> {
        let glob = glob.trim_end_matches('/');
        let by_name = !glob.contains('/');
        let glob = [start, "./", "/"].iter().find_map(|top| glob.strip_prefix(top)).unwrap_or(glob);
        let glob =
            GlobBuilder::new(glob).literal_separator(true).case_insensitive(ignore_case).build()?;
        Ok(Self { for_ascii: GlobSet::new([&glob])?, glob, by_name, for_unicode: OnceCell::new() })
    }

    fn matches(&self, path: &str) -> bool {
        let path = path.rsplit('/').next().filter(|_| self.by_name).unwrap_or(path);
        let by_letters = || self.for_unicode.get_or_init(|| unicode_regex(&self.glob)).as_ref();
        match (!path.is_ascii()).then(by_letters).flatten() {
            Some(regex) => regex.is_match(path.as_bytes()) == Ok(true),
            None => self.for_ascii.is_match(path),
        }
    }
}

/// globset matches bytes, so its `?`, its classes and its letter case fail on `é`. This doesn't.
fn unicode_regex(glob: &Glob) -> Option<RegexMatcher> {
    let (mut rest, mut regex) = (glob.regex().strip_prefix("(?-u)")?, Vec::new());
    while let Some((before, escape)) = rest.split_once('\\') {
        regex.extend(before.bytes());
        let (length, byte) = match escape.strip_prefix('x') {
            Some(digits) => (3, Some(u8::from_str_radix(digits.get(..2)?, 16).ok()?)),
            None => (1, None),
        };
        match byte {
            Some(byte) => regex.push(byte),
            None => regex.extend([b'\\', escape.bytes().next()?]),
        }
        rest = escape.get(length..)?;
    }
    let regex = String::from_utf8(regex).ok()? + rest;
    RegexMatcherBuilder::new().dot_matches_new_line(true).build(&regex).ok()
}
