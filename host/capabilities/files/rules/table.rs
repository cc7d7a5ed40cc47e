//! Gathers one plugin's rules: the built-in lists, the operator's, and the paths that never move.

use std::path::Path;

use super::defaults;
use super::verdict::{Limit, Suspect};
use crate::capabilities::files::pattern::Pattern;
use crate::capabilities::files::{Folder, OwnFiles, Settings, os};

/// What it means when a rule's pattern matches.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Secret,
    /// A secret, unless its extension says that it is source code.
    KeyName,
    /// An exception to `Secret` and `KeyName`.
    NotSecret,
    Suspect(Suspect),
    ReadOnly,
    /// From the operator's `hide`.
    Hide,
    /// From a `reveal` of one name. Revealing `config` must not open `.git/config`.
    RevealName,
    /// From a `reveal` of several names, which lifts the limits of the folders above too.
    RevealPath,
    /// One of toolcrib's own paths.
    Own(Limit),
    /// A link on the way to a granted folder or to one of toolcrib's own paths.
    Pin,
    /// The granted folder with this index.
    Grant(usize),
}

impl Effect {
    /// Whether it hides files for what they hold, so that their backups must be hidden too.
    pub fn hides(self) -> bool {
        matches!(
            self,
            Self::Secret | Self::KeyName | Self::Suspect(_) | Self::Hide | Self::Own(Limit::Hidden)
        )
    }

    /// Whether it applies to one fixed path.
    pub fn pins(self) -> bool {
        matches!(self, Self::Own(_) | Self::Pin | Self::Grant(_))
    }

    /// Whether it limits a file by its name.
    pub fn protects(self) -> bool {
        self == Self::ReadOnly || self.hides() && !self.pins()
    }
}

pub fn rules(folders: &[Folder], settings: &Settings, own: &OwnFiles) -> Vec<(Pattern, Effect)> {
    built_in().chain(configured(settings)).chain(own_paths(own)).chain(granted(folders)).collect()
}

fn built_in() -> impl Iterator<Item = (Pattern, Effect)> {
    let lists = [
        (defaults::SECRETS, Effect::Secret),
        (defaults::KEY_NAMES, Effect::KeyName),
        (defaults::NOT_SECRETS, Effect::NotSecret),
        (defaults::SETTINGS, Effect::Suspect(Suspect::Settings)),
        ("*.pem", Effect::Suspect(Suspect::Pem)),
        (defaults::READ_ONLY, Effect::ReadOnly),
    ];
    lists.into_iter().flat_map(|(list, effect)| {
        let parse = |text: &str| Pattern::try_from(text.to_owned()).expect("a built-in pattern");
        list.split_whitespace().map(move |text| (parse(text), effect))
    })
}

fn configured(settings: &Settings) -> impl Iterator<Item = (Pattern, Effect)> {
    let hidden = settings.hide.iter().map(|pattern| (pattern.clone(), Effect::Hide));
    hidden.chain(settings.reveal.iter().map(|pattern| {
        let effect = if pattern.parts.len() > 1 { Effect::RevealPath } else { Effect::RevealName };
        (pattern.clone(), effect)
    }))
}

fn own_paths(own: &OwnFiles) -> Vec<(Pattern, Effect)> {
    let hidden = Effect::Own(Limit::Hidden);
    let mut rules = Vec::from(defaults::SYSTEM.map(|path| (Pattern::literal(path), hidden)));
    let real = |path| os::guest_path(&os::real_path(path));
    if let Some(log) = &own.rotated {
        let log = real(log);
        rules.extend(['.', '-'].map(|separator| (Pattern::continuing(&log, separator), hidden)));
    }
    for (paths, limit) in [(&own.hidden, Limit::Hidden), (&own.read_only, Limit::ReadOnly)] {
        for path in paths {
            rules.push((Pattern::literal(&real(path)), Effect::Own(limit)));
            rules.extend(links_to(path));
        }
    }
    rules
}

fn granted(folders: &[Folder]) -> impl Iterator<Item = (Pattern, Effect)> {
    folders.iter().enumerate().flat_map(|(index, folder)| {
        links_to(&folder.as_given).chain([(Pattern::literal(&folder.real), Effect::Grant(index))])
    })
}

/// Replacing one of these links would make `path` lead somewhere else at the next start.
fn links_to(path: &Path) -> impl Iterator<Item = (Pattern, Effect)> {
    let links = os::links_on_the_way(path).into_iter();
    links.map(|link| (Pattern::literal(&os::guest_path(&link)), Effect::Pin))
}
