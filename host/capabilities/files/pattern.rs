//! The patterns of `hide` and `reveal`: a glob for each name in a path.

use std::borrow::Cow;
use std::sync::OnceLock;

use globset::{Glob, GlobMatcher, GlobSet};
use unicode_normalization::UnicodeNormalization;

use super::os;

#[derive(Clone, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Pattern {
    text: String,
    pub parts: Vec<Part>,
    /// Whether it starts at the top of the disk or of a granted folder, rather than at any depth.
    pub is_anchored: bool,
}

#[derive(Clone)]
pub enum Part {
    /// `**`, which is never last.
    AnyNames,
    Exact(String),
    /// `start*end`, which saves compiling a glob.
    Ends(String, String),
    Glob(Box<(Glob, OnceLock<GlobMatcher>)>),
}

impl Pattern {
    /// Matches one absolute guest path, whatever characters it has.
    pub fn literal(path: &str) -> Self {
        let parts = names(path).map(|name| Part::Exact(fold(name).into_owned())).collect();
        Self { text: path.to_owned(), parts, is_anchored: true }
    }

    /// Matches the names beside `path` that go on from its own with `separator`.
    pub fn continuing(path: &str, separator: char) -> Self {
        let mut pattern = Self::literal(path);
        if let Some(Part::Exact(name)) = pattern.parts.pop() {
            pattern.parts.push(Part::Ends(format!("{name}{separator}"), String::new()));
        }
        pattern
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = match text.strip_prefix("~/").map(|rest| (std::env::home_dir(), rest)) {
            Some((Some(home), rest)) => {
                format!("{}/{rest}", globset::escape(&os::guest_path(&os::real_path(&home))))
            }
            _ => os::guest_path(text.as_ref()),
        };
        if names(&path).next().is_none() || names(&path).any(|name| name == "..") {
            return Err(format!("{text:?} names no file: write a pattern such as \"*.sqlite\""));
        }
        if text.starts_with('!') {
            return Err(format!("{text:?} can't be negated: put exceptions to `hide` in `reveal`"));
        }
        let parts = names(&path).map(Part::new).collect::<Result<Vec<_>, _>>();
        let mut parts =
            parts.map_err(|error| format!("{text:?} is no pattern: {}", error.kind()))?;
        parts.dedup_by(|a, b| matches!((a, b), (Part::AnyNames, Part::AnyNames)));
        if let Some(Part::AnyNames) = parts.last() {
            parts.push(Part::Ends(String::new(), String::new()));
        }
        let starts_anywhere = matches!(parts[0], Part::AnyNames);
        parts.drain(..usize::from(starts_anywhere));
        let is_anchored = !starts_anywhere && (path.starts_with('/') || path.starts_with("./"));
        Ok(Self { text, parts, is_anchored })
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.text.fmt(formatter)
    }
}

impl Part {
    fn new(glob: &str) -> Result<Self, globset::Error> {
        let glob = fold(glob);
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
        Ok(if glob == "**" {
            Self::AnyNames
        } else if is_plain(&glob) {
            Self::Exact(glob.into_owned())
        } else if let Some((start, end)) = glob.split_once('*')
            && is_plain(start)
            && is_plain(end)
        {
            Self::Ends(start.to_owned(), end.to_owned())
        } else {
            let glob = Glob::new(&glob)?;
            // `compile_matcher` panics on one that is too deep or too large, as only a long one is.
            if glob.glob().len() > 200 {
                GlobSet::new([&glob])?;
            }
            Self::Glob(Box::new((glob, OnceLock::new())))
        })
    }

    /// The first and last byte of every name that matches, where the part fixes them.
    pub fn outer_bytes(&self) -> [Option<u8>; 2] {
        match self {
            Self::Exact(name) => [name.bytes().next(), name.bytes().last()],
            Self::Ends(start, end) => [start.bytes().next(), end.bytes().last()],
            Self::AnyNames | Self::Glob(_) => [None; 2],
        }
    }

    pub fn matches(&self, folded: &str) -> bool {
        match self {
            Self::AnyNames => true,
            Self::Exact(name) => name == folded,
            Self::Ends(start, end) => {
                folded.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
            }
            Self::Glob(glob) => glob.1.get_or_init(|| glob.0.compile_matcher()).is_match(folded),
        }
    }
}

pub fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

/// One spelling for all those that some file system takes as the same name.
pub fn fold(name: &str) -> Cow<'_, str> {
    // FAT, SMB and Windows drop these from the end of a name.
    let name = name.trim_end_matches(|letter| matches!(letter, '.' | ' ') || is_ignorable(letter));
    if !name.is_ascii() {
        let kept = name.nfd().filter(|letter| !is_ignorable(*letter));
        let lower = kept.flat_map(char::to_lowercase);
        lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
    } else if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

/// Invisible characters that HFS+, or ext4 with case folding, skips when it compares names.
fn is_ignorable(letter: char) -> bool {
    matches!(letter, '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}
