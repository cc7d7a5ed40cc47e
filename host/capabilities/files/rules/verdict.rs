//! What the rules say about one path.

use std::sync::Arc;

use super::matcher::Progress;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Limit {
    #[default]
    None,
    ReadOnly,
    Hidden,
}

/// A kind of file that often holds a secret. Its contents decide whether it is hidden.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub enum Suspect {
    Settings,
    Pem,
}

#[derive(Clone, Default)]
pub struct Verdict {
    /// The index of the innermost granted folder. `None` is outside them all.
    pub folder: Option<usize>,
    /// The limit that `reveal` can lift.
    pub by_name: Limit,
    /// The limit on toolcrib's own files, which nothing lifts.
    pub own: Limit,
    pub suspect: Option<Suspect>,
    /// How many names of the path are limited: 1 for `.git`, and 2 for `.git/hooks`.
    pub limited_names: u8,
    /// The protected name that is a link to this path, if that is the reason for `by_name`.
    pub link: Option<Arc<str>>,
    /// Whether `reveal` names this path. Its contents are then not checked either.
    pub is_revealed: bool,
    /// Whether moving this path would move a granted folder or something protected by its path.
    pub is_pinned: bool,
    /// Whether `reveal` may name something beneath.
    pub leads_to_revealed: bool,
    /// Whether a rule that spans several names, such as `.config/gh`, may match beneath.
    pub leads_to_protected: bool,
    /// A hash of the path, which is the same for every spelling of it.
    pub key: u64,
    pub(super) progress: Vec<Progress>,
}

impl Verdict {
    pub fn is_hidden(&self) -> bool {
        self.by_name.max(self.own) == Limit::Hidden
    }

    /// Whether the name of this path, or of a folder above it, protects it.
    pub fn is_protected(&self) -> bool {
        self.by_name != Limit::None || self.suspect.is_some()
    }

    /// Whether the two paths are treated the same, leaving aside what is beneath them.
    pub fn is_alike(&self, other: &Self) -> bool {
        let limits = |it: &Self| (it.by_name, it.own, it.suspect, it.is_revealed);
        limits(self) == limits(other)
    }

    /// Whether any name would be treated the same beneath both paths.
    pub fn is_alike_beneath(&self, other: &Self) -> bool {
        self.progress == other.progress
    }
}
