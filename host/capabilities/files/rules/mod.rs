//! What may be done at a path, worked out one name at a time and without touching the disk.
//!
//! `table` gathers the patterns, `matcher` says which of them a name matches, and `Rules::step`
//! turns those matches into a verdict.

mod backups;
mod defaults;
mod matcher;
mod table;
#[cfg(test)]
mod tests;
mod verdict;

use std::hash::{BuildHasher, RandomState};

use self::matcher::{Matcher, Progress};
use self::table::Effect;
pub use self::verdict::{Limit, Suspect, Verdict};
use super::pattern::{fold, names};
use super::{Folder, OwnFiles, Settings};

pub struct Rules {
    matcher: Matcher,
    /// What each of the matcher's patterns means.
    effects: Vec<Effect>,
    folders: Vec<Folder>,
    /// For each granted folder, the operator's patterns that are under way on entering it.
    on_entry: Vec<Vec<Progress>>,
    hasher: RandomState,
    /// The verdict on `/`.
    pub top: Verdict,
}

impl Rules {
    pub fn new(folders: &[Folder], settings: &Settings, own: &OwnFiles) -> Self {
        let (patterns, effects) = table::rules(folders, settings, own).into_iter().unzip();
        let matcher = Matcher::new(patterns);
        let top = Verdict {
            folder: folders.iter().position(|folder| folder.real == "/"),
            is_pinned: true,
            progress: matcher.start(),
            ..Verdict::default()
        };
        let (on_entry, hasher) = Default::default();
        let mut rules = Self { matcher, effects, folders: folders.into(), on_entry, hasher, top };
        rules.on_entry = folders.iter().map(|folder| rules.progress_on_entry(folder)).collect();
        rules
    }

    /// The verdict on an absolute path.
    pub fn judge(&self, path: &str) -> Verdict {
        let step = |(above, folder): (Verdict, String), name| {
            (self.step(&above, &folder, name), join(&folder, name))
        };
        names(path).fold((self.top.clone(), String::new()), step).0
    }

    /// The verdict on `name` in `folder`, whose own verdict is `above`.
    pub fn step(&self, above: &Verdict, folder: &str, name: &str) -> Verdict {
        let folded = fold(name);
        let (mut matched, mut progress) = self.matches(above, &folded);
        for original in backups::originals(&folded) {
            let (its_matches, its_progress) = self.matches(above, &original);
            matched.extend(its_matches.into_iter().filter(|effect| effect.hides()));
            progress.extend(its_progress.into_iter().filter(|it| self.hides_by_name(it)));
        }
        let key = self.key(above, &folded);
        let mut verdict =
            Verdict { folder: above.folder, own: above.own, key, progress, ..Verdict::default() };
        let mut inherited = above.by_name;
        for &effect in &matched {
            verdict.is_pinned |= effect.pins();
            match effect {
                Effect::Secret | Effect::KeyName => verdict.by_name = Limit::Hidden,
                Effect::Hide if above.folder.is_some() => verdict.by_name = Limit::Hidden,
                Effect::ReadOnly => verdict.by_name = verdict.by_name.max(Limit::ReadOnly),
                Effect::Suspect(kind) => verdict.suspect = verdict.suspect.max(Some(kind)),
                Effect::RevealName => verdict.is_revealed = true,
                Effect::RevealPath => (verdict.is_revealed, inherited) = (true, Limit::None),
                Effect::Own(limit) => verdict.own = verdict.own.max(limit),
                Effect::Grant(index) if self.folders[index].real == join(folder, name) => {
                    verdict.folder = Some(index);
                    verdict.progress.extend(&self.on_entry[index]);
                    // A project kept in, say, `.claude/worktrees` is writable once it is granted.
                    if inherited == Limit::ReadOnly {
                        inherited = Limit::None;
                    }
                }
                // The name differs in letter case only, so on some disks it is the same folder.
                Effect::Grant(index) if above.folder.is_some() => {
                    if !self.folders[index].is_writable && verdict.folder == above.folder {
                        verdict.folder = Some(index);
                    }
                }
                Effect::Hide | Effect::NotSecret | Effect::Pin | Effect::Grant(_) => {}
            }
        }
        if verdict.is_revealed {
            (verdict.by_name, verdict.suspect) = (Limit::None, None);
        }
        if inherited != Limit::None && inherited >= verdict.by_name {
            (verdict.by_name, verdict.link) = (inherited, above.link.clone());
        }
        if verdict.by_name != Limit::None {
            verdict.limited_names = above.limited_names.saturating_add(1);
        }
        self.look_ahead(&mut verdict);
        verdict
    }

    /// The keys of the paths that `name`, in the folder `above`, may be a backup of.
    pub fn original_keys(&self, above: &Verdict, name: &str) -> Vec<u64> {
        backups::originals(&fold(name)).map(|original| self.key(above, &original)).collect()
    }

    fn key(&self, above: &Verdict, folded: &str) -> u64 {
        self.hasher.hash_one((above.key, folded))
    }

    /// Protects the `target` of a link as the `link` itself is protected.
    pub fn extend_to_target(&self, link: &Verdict, target: &mut Verdict) {
        if !target.is_revealed {
            target.suspect = target.suspect.max(link.suspect);
            if link.by_name > target.by_name {
                (target.by_name, target.link) = (link.by_name, link.link.clone());
            }
        }
        let carries_over = |it: &&Progress| match self.effects[it.rule] {
            Effect::RevealPath => link.by_name != Limit::None,
            effect => effect.protects(),
        };
        target.progress.extend(link.progress.iter().filter(carries_over));
        self.look_ahead(target);
    }

    /// Whether the rules beneath two folders differ only in what they hide. Those rules guard files
    /// that exist, while the others also guard names that nobody has taken yet.
    pub fn differ_only_in_hiding(&self, one: &Verdict, other: &Verdict) -> bool {
        let others = |verdict: &Verdict| {
            Vec::from_iter(verdict.progress.iter().copied().filter(|it| !self.hides_by_name(it)))
        };
        others(one) == others(other)
    }

    fn hides_by_name(&self, progress: &Progress) -> bool {
        self.effects[progress.rule].hides() && !self.effects[progress.rule].pins()
    }

    /// The effects of the rules that end at this name, and the rules that go on.
    fn matches(&self, above: &Verdict, folded: &str) -> (Vec<Effect>, Vec<Progress>) {
        let mut matched = Vec::new();
        let progress =
            self.matcher.advance(&above.progress, folded, |rule| matched.push(self.effects[rule]));
        let is_exempt = matched.contains(&Effect::NotSecret);
        matched.retain(|effect| match effect {
            Effect::Secret => !is_exempt,
            Effect::KeyName => !is_exempt && !is_source_code(folded),
            _ => true,
        });
        (matched, progress)
    }

    /// Notes what the rules that are under way may match beneath the path.
    fn look_ahead(&self, verdict: &mut Verdict) {
        verdict.progress.sort_unstable();
        verdict.progress.dedup();
        for effect in verdict.progress.iter().map(|it| self.effects[it.rule]) {
            verdict.is_pinned |= effect.pins();
            verdict.leads_to_protected |= effect.protects();
            verdict.leads_to_revealed |= matches!(effect, Effect::RevealName | Effect::RevealPath);
        }
    }

    /// The operator's patterns may start at the folder, or reach it by its spelling in the config.
    fn progress_on_entry(&self, folder: &Folder) -> Vec<Progress> {
        let step = |from: Vec<_>, name| self.matcher.advance(&from, &fold(name), |_| {});
        let mut progress = names(&folder.name).fold(self.matcher.start(), step);
        progress.extend(self.matcher.start());
        progress.retain(|it| {
            matches!(self.effects[it.rule], Effect::Hide | Effect::RevealName | Effect::RevealPath)
        });
        progress
    }
}

fn is_source_code(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    defaults::SOURCE_EXTENSIONS.split_whitespace().any(|known| Some(known) == extension)
}

pub fn join(folder: &str, name: &str) -> String {
    [folder.trim_end_matches('/'), name].join("/")
}
