//! Folders, through our own `wasi:filesystem`, so that the guard binds every plugin.
//!
//! `rules` judges a path one name at a time. `resolve` walks it the same way, through open folders
//! and never letting the system follow a link, so what is used is what was judged. `links` and
//! `secrets` add what a name alone doesn't tell. `saving` makes the changes, and `undo` keeps what
//! they destroy.

mod activity;
mod change;
mod entry;
mod error;
mod guard;
mod links;
mod list;
mod open;
mod os;
mod pattern;
mod resolve;
mod rules;
mod saving;
mod secrets;
mod slash;
mod stream;
mod trees;
pub mod undo;
mod wasi;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use self::activity::Activity;
use self::guard::Guard;
pub use self::guard::State;
use self::links::Links;
pub use self::pattern::Pattern;
use self::rules::Rules;
use self::saving::Swept;
pub use self::wasi::link;

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<Pattern>,
    pub reveal: Vec<Pattern>,
    pub undo: undo::Settings,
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

/// One plugin's folders, and the rules inside them.
pub struct Grant {
    plugin: String,
    folders: Vec<Folder>,
    settings: Settings,
    own: OwnFiles,
    rules: OnceLock<Rules>,
    links: Links,
    swept: Swept,
}

#[derive(Clone)]
struct Folder {
    /// The guest path as the operator spelled it.
    name: String,
    /// The guest path with no links in it, fixed at load so that no plugin can redirect it.
    real: String,
    as_given: PathBuf,
    on_host: PathBuf,
    is_writable: bool,
}

impl Grant {
    pub fn new(plugin: &str, settings: &Settings, own: &OwnFiles) -> Self {
        let mut folders: Vec<Folder> = Vec::new();
        let read = settings.read.iter().map(|path| (path, false));
        for (path, is_writable) in read.chain(settings.write.iter().map(|path| (path, true))) {
            let on_host = os::real_path(path);
            let real = os::guest_path(&on_host);
            if let Some(same) = folders.iter_mut().find(|folder| folder.real == real) {
                same.is_writable |= is_writable;
                continue;
            }
            let name = os::guest_path(&path.components().collect::<PathBuf>());
            let name = if name.split('/').any(|name| name == "..") { real.clone() } else { name };
            folders.push(Folder { name, real, as_given: path.clone(), on_host, is_writable });
        }
        let own = if folders.is_empty() { OwnFiles::default() } else { own.clone() };
        let (plugin, settings) = (plugin.to_owned(), settings.clone());
        let (rules, links, swept) = Default::default();
        Self { plugin, folders, settings, own, rules, links, swept }
    }

    /// Readies the guard on another thread, while the plugin's code is loaded for its first call.
    pub fn prepare(self: &Arc<Self>) {
        if self.can_read() && self.rules.get().is_none() {
            let grant = self.clone();
            tokio::task::spawn_blocking(move || grant.links.prepare(&grant));
        }
    }

    pub fn can_read(&self) -> bool {
        !self.folders.is_empty()
    }

    pub fn can_write(&self) -> bool {
        self.folders.iter().any(|folder| folder.is_writable)
    }

    /// The guest path that relative paths start in.
    pub fn first_folder(&self) -> Option<String> {
        let first = self.folders.iter().find(|folder| folder.on_host.is_dir());
        first.map(|folder| folder.name.clone())
    }

    /// What the operator should hear about, such as a missing folder.
    pub fn problems(&self) -> Vec<String> {
        let problem = |folder: &Folder| match folder.on_host.metadata() {
            Ok(found) if found.is_dir() => None,
            Ok(_) => Some(format!("{} is granted, but is not a folder", folder.name)),
            Err(error) => {
                Some(format!("the granted folder {} can't be used: {error}", folder.name))
            }
        };
        self.folders.iter().filter_map(problem).collect()
    }

    fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new(&self.folders, &self.settings, &self.own))
    }

    /// The host's path for a real guest path in a granted folder.
    fn host_path(&self, path: &str) -> PathBuf {
        let within = |folder: &Folder| {
            Some(folder.on_host.join(std::path::Path::new(path).strip_prefix(&folder.real).ok()?))
        };
        self.folders.iter().find_map(within).map_or(path.into(), |it| it.components().collect())
    }
}
