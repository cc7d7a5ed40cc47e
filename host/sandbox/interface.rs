//! The interfaces of `wit/` that a plugin exports, and the types that pass through them.

pub use crate::capabilities::bindings::toolcrib::plugin::types::{
    Content, Questions, Reply, Request, Stop,
};

pub const PACKAGE: &str = "toolcrib:plugin";
pub const VERSION: &str = "0.1.0";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Interface {
    Tools,
    Resources,
    Prompts,
    Completions,
}

impl Interface {
    pub(super) const ALL: [Self; 4] =
        [Self::Tools, Self::Resources, Self::Prompts, Self::Completions];

    pub fn noun(self) -> &'static str {
        self.names().0.trim_end_matches('s')
    }

    /// Its name in the WIT, then those of the functions that list and that use what it offers.
    pub(super) fn names(self) -> (&'static str, Option<&'static str>, &'static str) {
        match self {
            Self::Tools => ("tools", Some("list-tools"), "call-tool"),
            Self::Resources => ("resources", Some("list-resources"), "read-resource"),
            Self::Prompts => ("prompts", Some("list-prompts"), "get-prompt"),
            Self::Completions => ("completions", None, "complete"),
        }
    }
}

/// A plugin's answers to the `list-` functions that it exports, as JSON.
#[derive(Clone, Default)]
pub struct Lists {
    pub tools: Option<String>,
    pub resources: Option<String>,
    pub prompts: Option<String>,
    /// Why some of a plain component's functions aren't among the tools.
    pub skipped: Vec<String>,
}
