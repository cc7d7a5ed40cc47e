//! What may be done at a path, worked out one name at a time and without touching the disk.

use std::sync::Arc;

use super::defaults::{NOT_SECRETS, READ_ONLY, SECRETS, SYSTEM};
use super::pattern::{Part, Pattern, fold, names};
use super::{Folder, OwnFiles, Settings, os};
use crate::drafts;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Limit {
    #[default]
    None,
    ReadOnly,
    Hidden,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Secret,
    NotSecret,
    ReadOnly,
    Hide,
    Reveal,
    /// On one of toolcrib's own paths. With `Limit::None`, on a link that leads to one.
    Own(Limit),
    /// On the granted folder with this index.
    Grant(usize),
}

/// The rule with the first index has matched as many of its parts as the second.
type Progress = (usize, usize);

/// What the rules say of one path.
#[derive(Clone, Default)]
pub struct Standing {
    /// The innermost granted folder. `None` is outside them all.
    pub folder: Option<usize>,
    /// What `reveal` can lift, and the name that it would have to list.
    pub by_name: Limit,
    pub limited_name: Option<Arc<str>>,
    /// What nothing can lift.
    pub own: Limit,
    /// Whether a granted folder or one of toolcrib's own paths would move with this one.
    pub is_pinned: bool,
    /// Whether `reveal` may name something beneath.
    pub leads_to_revealed: bool,
    /// The rules that the names beneath may go on to match.
    progress: Vec<Progress>,
}

impl Standing {
    pub fn is_hidden(&self) -> bool {
        self.by_name.max(self.own) == Limit::Hidden
    }

    /// Whether the same names would stand the same beneath both.
    pub fn is_alike_beneath(&self, other: &Self) -> bool {
        self.progress == other.progress
    }
}

pub struct Rules {
    rules: Vec<(Pattern, Effect)>,
    /// The rules that may begin at any name, with the outer bytes that rule most names out.
    floating: Vec<([Option<u8>; 2], usize)>,
    /// For each granted folder, the progress that holds on entering it.
    on_entry: Vec<Vec<Progress>>,
    /// The standing of `/`.
    pub top: Standing,
}

impl Rules {
    pub fn new(folders: &[Folder], settings: &Settings, own: &OwnFiles) -> Self {
        let rules = all_rules(folders, settings, own);
        let (anchored, floating): (Vec<_>, Vec<_>) =
            (0..rules.len()).partition(|&rule| rules[rule].0.is_anchored);
        let floating = floating.iter().map(|&rule| (rules[rule].0.parts[0].outer_bytes(), rule));
        let floating = floating.collect();
        let begun = anchored.iter().filter(|&&rule| !rules[rule].0.parts.is_empty());
        let top = Standing {
            folder: folders.iter().position(|folder| folder.real == "/"),
            is_pinned: true,
            progress: begun.map(|&rule| (rule, 0)).collect(),
            ..Standing::default()
        };
        let mut rules = Self { rules, floating, on_entry: Vec::new(), top };
        rules.on_entry = folders.iter().map(|folder| rules.progress_on_entry(folder)).collect();
        rules
    }

    /// The operator's patterns may start at the folder, or reach it by the spelling in the config.
    fn progress_on_entry(&self, folder: &Folder) -> Vec<Progress> {
        let step = |from: Vec<_>, name| self.advance(&from, &fold(name), |_| {});
        let mut progress = names(&folder.name).fold(self.top.progress.clone(), step);
        progress.extend(&self.top.progress);
        progress.retain(|&(rule, _)| matches!(self.rules[rule].1, Effect::Hide | Effect::Reveal));
        progress
    }

    /// The standing of `name` in the folder at `path`, whose standing is `above`.
    pub fn step(&self, folders: &[Folder], above: &Standing, path: &str, name: &str) -> Standing {
        let mut next = Standing { folder: above.folder, own: above.own, ..Standing::default() };
        let (mut hits, mut entered) = (Hits::default(), None);
        next.progress =
            self.advance(&above.progress, &fold(name), |(pattern, effect)| match *effect {
                Effect::Secret => hits.secret = true,
                Effect::NotSecret => hits.not_secret = true,
                Effect::ReadOnly => hits.read_only = true,
                Effect::Hide => hits.hide |= above.folder.is_some(),
                Effect::Reveal if pattern.parts.len() > 1 => hits.reveal_path = true,
                Effect::Reveal => hits.reveal_name = true,
                Effect::Own(limit) => (next.own, next.is_pinned) = (next.own.max(limit), true),
                Effect::Grant(index) => {
                    next.is_pinned = true;
                    if folders[index].real == join(path, name) {
                        entered = Some(index);
                    } else if above.folder.is_some() && !folders[index].is_writable {
                        // Another letter case, which on some disks is the same folder.
                        next.folder = Some(index);
                    }
                }
            });
        // The rules judge the name that a draft will take.
        if name.starts_with(drafts::PREFIX) {
            hits = Hits { reveal_path: above.leads_to_revealed, ..Hits::default() };
        }
        // A project kept in, say, `.claude/worktrees` is writable once it is granted itself.
        let is_lifted = hits.reveal_path || entered.is_some() && above.by_name == Limit::ReadOnly;
        let inherited = if is_lifted { Limit::None } else { above.by_name };
        next.by_name = inherited.max(hits.limit());
        if next.by_name > inherited {
            next.limited_name = Some(name.into());
        } else if inherited != Limit::None {
            next.limited_name = above.limited_name.clone();
        }
        if let Some(index) = entered {
            next.folder = entered;
            next.progress.extend(&self.on_entry[index]);
        }
        next.progress.sort_unstable();
        next.progress.dedup();
        for &(rule, _) in &next.progress {
            next.is_pinned |= matches!(self.rules[rule].1, Effect::Own(_) | Effect::Grant(_));
            next.leads_to_revealed |= self.rules[rule].1 == Effect::Reveal;
        }
        next
    }

    /// Matches one more name, and reports each rule that it completes.
    fn advance(
        &self,
        progress: &[Progress],
        folded: &str,
        mut complete: impl FnMut(&(Pattern, Effect)),
    ) -> Vec<Progress> {
        let mut next = Vec::new();
        let (first, last) = (folded.bytes().next(), folded.bytes().last());
        let fresh = self.floating.iter().filter_map(|&([start, end], rule)| {
            (start.or(first) == first && end.or(last) == last).then_some((rule, 0))
        });
        progress.iter().copied().chain(fresh).for_each(|(rule, mut done)| {
            let parts = &self.rules[rule].0.parts;
            if let Part::AnyNames = parts[done] {
                next.push((rule, done));
                done += 1;
            }
            match parts[done].matches(folded) {
                true if done + 1 == parts.len() => complete(&self.rules[rule]),
                true => next.push((rule, done + 1)),
                false => {}
            }
        });
        next
    }
}

/// The kinds of rule that one name completed.
#[derive(Default)]
struct Hits {
    secret: bool,
    not_secret: bool,
    read_only: bool,
    hide: bool,
    /// Lifts only this name's own limit: revealing `config` must not open `.git/config`.
    reveal_name: bool,
    /// Lifts the limits of the folders above too.
    reveal_path: bool,
}

impl Hits {
    fn limit(&self) -> Limit {
        if self.reveal_name || self.reveal_path {
            Limit::None
        } else if self.hide || self.secret && !self.not_secret {
            Limit::Hidden
        } else if self.read_only {
            Limit::ReadOnly
        } else {
            Limit::None
        }
    }
}

fn all_rules(folders: &[Folder], settings: &Settings, own: &OwnFiles) -> Vec<(Pattern, Effect)> {
    let mut rules = Vec::new();
    let built_in = [
        (SECRETS, Effect::Secret),
        (NOT_SECRETS, Effect::NotSecret),
        (READ_ONLY, Effect::ReadOnly),
    ];
    for (list, effect) in built_in {
        let parse = |text: &str| Pattern::try_from(text.to_owned()).expect("a built-in pattern");
        rules.extend(list.split_whitespace().map(|text| (parse(text), effect)));
    }
    for (patterns, effect) in [(&settings.hide, Effect::Hide), (&settings.reveal, Effect::Reveal)] {
        rules.extend(patterns.iter().map(|pattern| (pattern.clone(), effect)));
    }
    if let Some(log) = &own.rotated {
        let path = os::guest_path(&os::real_path(log));
        let copies = ['.', '-'].map(|separator| Pattern::continuing(&path, separator));
        rules.extend(copies.map(|copies| (copies, Effect::Own(Limit::Hidden))));
    }
    let mut add = |path: &str, effect| rules.push((Pattern::literal(path), effect));
    for path in SYSTEM {
        add(path, Effect::Own(Limit::Hidden));
    }
    for (paths, limit) in [(&own.hidden, Limit::Hidden), (&own.read_only, Limit::ReadOnly)] {
        for path in paths {
            add(&os::guest_path(&os::real_path(path)), Effect::Own(limit));
            for link in os::links_on_the_way(path) {
                add(&os::guest_path(&link), Effect::Own(Limit::None));
            }
        }
    }
    for (index, folder) in folders.iter().enumerate() {
        add(&folder.real, Effect::Grant(index));
        // Replacing a link on the way would move the grant at the next load.
        for link in os::links_on_the_way(&folder.as_given) {
            add(&os::guest_path(&link), Effect::Own(Limit::None));
        }
    }
    rules
}

pub fn join(folder: &str, name: &str) -> String {
    [folder.trim_end_matches('/'), name].join("/")
}
