pub mod links;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result};

use self::links::Links;
use super::rules::Rules;
use super::saving::Swept;
use super::settings::{Folder, Needs, PluginKeys, ServerKeys, Settings};
use super::{OwnFiles, Pattern, os};
use crate::capabilities::{Capability, Context, Effects, Unmet};
use crate::values::UserPath;

/// One plugin's folders, and the rules inside them.
pub struct Grant {
    pub(super) plugin: String,
    pub(super) folders: Vec<Folder>,
    pub settings: Settings,
    pub(super) own: OwnFiles,
    rules: OnceLock<Rules>,
    pub(super) links: Links,
    pub(super) swept: Swept,
}

impl Capability for Grant {
    type PluginKeys = PluginKeys;
    type ServerKeys = ServerKeys;
    type Needs = Needs;
    const SECRET_KEYS: &[&str] = &[];
    const IMPORTS: &[(&str, &str)] = &[
        ("wasi:filesystem/preopens", r#"read = ["FOLDER"]"#),
        ("wasi:filesystem/preopens", r#"write = ["FOLDER"]"#),
    ];

    fn new(keys: PluginKeys, server: &ServerKeys, context: &Context) -> Result<Self> {
        let resolve = |paths: &[UserPath]| -> Result<Vec<_>> {
            paths.iter().map(|path| path.resolve(context.base)).collect()
        };
        let read = resolve(&keys.read).context("in `read`")?;
        let write = resolve(&keys.write).context("in `write`")?;
        let settings =
            Settings { read, write, hide: keys.hide, reveal: keys.reveal, undo: server.undo };
        let (plugin, folders) = (context.plugin.to_owned(), folders(&settings));
        let own = if folders.is_empty() { OwnFiles::default() } else { context.own_files.clone() };
        let (rules, links, swept) = Default::default();
        Ok(Self { plugin, folders, settings, own, rules, links, swept })
    }

    fn effects(&self) -> Effects {
        let reads = self.can_read();
        Effects { reads, writes: self.can_write(), reaches_out: false, blocks: reads }
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        let Settings { read, write, hide, reveal, .. } = &self.settings;
        let paths = |paths: &[PathBuf]| paths.iter().map(|it| it.display().to_string()).collect();
        let names = |names: &[Pattern]| names.iter().map(Pattern::to_string).collect();
        vec![
            ("reads", paths(read)),
            ("reads and writes", paths(write)),
            ("can't see", names(hide)),
            ("has revealed", names(reveal)),
        ]
    }

    fn unmet(&self, needs: Needs) -> Vec<Unmet> {
        let lacks =
            [("read", needs.read && !self.can_read()), ("write", needs.write && !self.can_write())];
        let unmet = |(key, _)| Unmet::new(format!("a folder to {key}"), key, r#"["FOLDER"]"#);
        lacks.into_iter().filter(|(_, is_lacking)| *is_lacking).map(unmet).collect()
    }

    fn fingerprint(&self) -> String {
        let Settings { read, write, undo, .. } = &self.settings;
        format!("{:?}", (read, write, undo, self.describe()))
    }

    fn problems(&self) -> Vec<String> {
        let problem = |folder: &Folder| match folder.on_host.metadata() {
            Ok(found) if found.is_dir() => None,
            Ok(_) => Some(format!("{} is granted, but is not a folder", folder.name)),
            Err(error) => {
                Some(format!("the granted folder {} can't be used: {error}", folder.name))
            }
        };
        self.folders.iter().filter_map(problem).collect()
    }

    fn prepare(self: &Arc<Self>) {
        if self.can_read() && self.rules.get().is_none() {
            let grant = self.clone();
            tokio::task::spawn_blocking(move || grant.links.prepare(&grant));
        }
    }
}

fn folders(settings: &Settings) -> Vec<Folder> {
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
    folders
}

impl Grant {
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

    pub(super) fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new(&self.folders, &self.settings, &self.own))
    }

    /// The host's path for a real guest path in a granted folder.
    pub(super) fn host_path(&self, path: &str) -> PathBuf {
        let within = |folder: &Folder| {
            Some(folder.on_host.join(std::path::Path::new(path).strip_prefix(&folder.real).ok()?))
        };
        self.folders.iter().find_map(within).map_or(path.into(), |it| it.components().collect())
    }
}
