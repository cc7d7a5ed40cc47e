//! What every capability must say about itself, and what it is told.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Activity, Denials, progress};
use crate::principal::Principal;

/// Implemented by each capability's `Grant`, which is what one plugin may do with it.
pub trait Capability: Sized {
    /// Its keys under `[plugins.NAME]`.
    type PluginKeys;
    /// Its keys at the top of the config.
    type ServerKeys;
    /// Its keys in a plugin's `needs`. Those that are true or false also serve in `requires`.
    type Needs: serde::de::DeserializeOwned;
    /// Imports that use it, each with the config line that `inspect` suggests for it.
    const IMPORTS: &[(&str, &str)];
    /// Its keys whose values must stay out of the audit log.
    const SECRET_KEYS: &[&str];

    fn new(keys: Self::PluginKeys, server: &Self::ServerKeys, _: &Context) -> anyhow::Result<Self>;

    fn effects(&self) -> Effects;

    /// Rows for `check`, such as `("reads", ["/data"])`. They hold no secret.
    fn describe(&self) -> Vec<(&'static str, Vec<String>)>;

    fn unmet(&self, needs: Self::Needs) -> Vec<Unmet>;

    /// All that it allows, secrets too. An approval holds only while this stays the same.
    fn fingerprint(&self) -> String;

    /// What the operator should hear about at once, such as a missing folder.
    fn problems(&self) -> Vec<String> {
        Vec::new()
    }

    /// For `check`, which can wait: tries whatever all these grants lead to.
    async fn check(_grants: Vec<&Self>) -> Findings {
        Findings::default()
    }

    /// Starts any work that a first call would wait for, while the plugin's code loads.
    fn prepare(self: &Arc<Self>) {}
}

/// What a grant allows. Tools' hints and the choice of a call's thread follow from this.
#[derive(Clone, Copy)]
pub struct Effects {
    /// It learns something from outside the sandbox.
    pub reads: bool,
    /// It changes something, unless its call is read-only.
    pub writes: bool,
    /// It reaches, and so perhaps changes, something beyond this machine.
    pub reaches_out: bool,
    /// Using it may block the call's thread.
    pub blocks: bool,
}

/// A need that isn't granted.
#[derive(Clone, PartialEq)]
pub struct Unmet {
    /// As in "It needs a folder to read".
    pub what: String,
    /// The config line that grants it.
    pub key: &'static str,
    pub value: String,
}

impl Unmet {
    pub fn new(what: impl Into<String>, key: &'static str, value: impl Into<String>) -> Self {
        Self { what: what.into(), key, value: value.into() }
    }

    pub fn line(&self) -> String {
        format!("{} = {}", self.key, self.value)
    }
}

#[derive(Default)]
pub struct Findings {
    pub heading: &'static str,
    pub rows: Vec<(String, String)>,
    pub faults: Vec<String>,
}

/// What a grant is made for.
pub struct Context<'a> {
    pub plugin: &'a str,
    /// Where relative paths start.
    pub base: &'a Path,
    pub own_files: &'a OwnFiles,
}

/// toolcrib's own files and folders, which no grant reaches.
#[derive(Clone, Default)]
pub struct OwnFiles {
    pub hidden: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    /// A log whose rotated copies, such as `NAME.1` and `NAME-DATE.gz`, are hidden.
    pub rotated: Option<PathBuf>,
    /// A link to the token may be pointed elsewhere, and its new target is the token at once.
    pub token_file: Option<PathBuf>,
}

/// Whether a call keeps its plugin's write grants.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

/// One call, as each capability's `host` is told of it.
pub struct Scope {
    pub principal: Principal,
    pub access: Access,
    pub denials: Denials,
    pub progress: Option<progress::Listener>,
    /// What it has changed so far. Present if its grants may block, and so outlast its deadline.
    pub activity: Option<Arc<Activity>>,
}

impl Scope {
    pub fn new(principal: Principal, access: Access, progress: Option<progress::Listener>) -> Self {
        Self { principal, access, progress, denials: Denials::default(), activity: None }
    }

    pub fn start_activity(&mut self, tool: &str, arguments: &serde_json::Value) -> Arc<Activity> {
        self.activity.insert(Activity::new(tool, self.principal.clone(), arguments).into()).clone()
    }
}
