//! The paths that are protected because a protected name leads to them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Named;
use crate::capabilities::files::rules::{Limit, Rules, Verdict};
use crate::capabilities::files::{Grant, os};

/// Paths are looked up by `Verdict::key`.
#[derive(Default)]
pub struct Targets {
    /// For each target, the verdicts on the links to it.
    links: HashMap<u64, Vec<Verdict>>,
    /// The links and the folders above both ends. Moving one would free the target.
    pinned: HashSet<u64>,
    /// The regular files that have a protected name, which may have hard links.
    files: Vec<(PathBuf, Limit)>,
    pub has_all_files: bool,
    by_identity: OnceLock<HashMap<os::Identity, (Limit, Arc<str>)>>,
}

impl Targets {
    pub(super) fn new(has_all_files: bool) -> Self {
        Self { has_all_files, ..Self::default() }
    }

    pub(super) fn add_file(&mut self, file: &Named) {
        self.files.push((file.on_host.clone(), file.verdict.by_name));
    }

    pub(super) fn add_link(&mut self, grant: &Grant, link: &Named) {
        let target = Named::new(grant, os::real_path(&link.on_host));
        let is_above_a_grant =
            || grant.folders.iter().any(|it| it.on_host.starts_with(&target.on_host));
        if target.verdict.folder.is_none() && !is_above_a_grant() {
            return;
        }
        // A project stays writable if, say, `.cursor/extensions/mine` is a link to it.
        if is_above_a_grant()
            && link.verdict.by_name == Limit::ReadOnly
            && link.verdict.limited_names > 1
        {
            return;
        }
        let mut extended = target.verdict.clone();
        grant.rules().extend_to_target(&link.verdict, &mut extended);
        let changes_beneath =
            !extended.is_alike_beneath(&target.verdict) && target.on_host.is_dir();
        if extended.is_alike(&target.verdict) && !changes_beneath && !link.verdict.leads_to_revealed
        {
            return;
        }
        self.files.push((target.on_host.clone(), extended.by_name));
        let mut verdict = link.verdict.clone();
        verdict.link = Some(link.path.as_str().into());
        self.links.entry(target.verdict.key).or_default().push(verdict);
        let on_the_way = os::links_on_the_way(&link.on_host);
        let ends = on_the_way.iter().map(PathBuf::as_path).chain(target.on_host.parent());
        let key = |path: &Path| grant.rules().judge(&os::guest_path(path)).key;
        self.pinned.extend(ends.flat_map(Path::ancestors).map(key));
        // A file that is only a suspect can still be saved, which replaces it.
        if changes_beneath {
            self.pinned.insert(target.verdict.key);
        }
    }

    /// Adds to the verdict on `name` in the folder `above`.
    pub fn apply(&self, rules: &Rules, above: &Verdict, name: &str, verdict: &mut Verdict) {
        if self.links.is_empty() {
            return;
        }
        verdict.is_pinned |= self.pinned.contains(&verdict.key);
        let links_to = |key| self.links.get(&key).into_iter().flatten();
        let originals = rules.original_keys(above, name).into_iter().flat_map(links_to);
        for link in links_to(verdict.key).chain(originals.filter(|link| link.is_hidden())) {
            rules.extend_to_target(link, verdict);
        }
    }

    /// Protects a file that has several hard links as the most protected of them is.
    pub fn apply_to_hard_link(&self, file: os::Identity, verdict: &mut Verdict) {
        let by_identity = self.by_identity.get_or_init(|| {
            let mut files: Vec<_> = self.files.iter().collect();
            files.sort_by_key(|(_, limit)| *limit);
            let identify = |(path, limit): &(PathBuf, Limit)| {
                Some((os::identity_at(path)?, (*limit, os::guest_path(path).into())))
            };
            files.into_iter().filter_map(identify).collect()
        });
        if let Some((limit, name)) = by_identity.get(&file)
            && *limit > verdict.by_name
            && !verdict.is_revealed
        {
            (verdict.by_name, verdict.link) = (*limit, Some(name.clone()));
        }
    }
}
