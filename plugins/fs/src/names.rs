//! File names as people and models type them.

use std::borrow::Cow;

use toolcrib_sdk::{Result, bail};
use unicode_normalization::UnicodeNormalization;

use crate::disk::{self, Descriptor, DescriptorFlags, ErrorCode, PathFlags};
use crate::hidden;

/// One spelling for all the names that look alike: composed, with a keyboard's spaces and quotes.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return name.into();
    }
    let plain = |letter| match letter {
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => None,
        '\u{2066}'..='\u{2069}' | '\u{fe0f}' | '\u{feff}' => None,
        '\u{2018}' | '\u{2019}' | '\u{2bc}' => Some('\''),
        '\u{201c}' | '\u{201d}' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        _ if letter.is_whitespace() && !letter.is_ascii() => Some(' '),
        _ => Some(letter),
    };
    name.chars().filter_map(plain).nfc().collect::<String>().into()
}

/// `path` with each missing name replaced by the one name in its folder that looks like it.
pub fn on_disk(base: &Descriptor, path: &str) -> Result<String> {
    let is_missing =
        |path| matches!(base.stat_at(PathFlags::empty(), path), Err(ErrorCode::NoEntry));
    let (mut existing, mut missing) = (path, Vec::new());
    while !matches!(existing, "." | "/" | "") && is_missing(existing) {
        missing.extend(existing.trim_end_matches('/').rsplit('/').next());
        existing = disk::parent(existing);
    }
    let mut found = existing.to_owned();
    for name in missing.into_iter().rev() {
        match &look_alikes(base, &found, name)[..] {
            [] if found == existing => return Ok(path.to_owned()),
            [] => found = disk::join(&found, name),
            [only] => found = disk::join(&found, only),
            several if several.iter().any(|it| it == name) => found = disk::join(&found, name),
            several => {
                let names = several.iter().take(5).map(|it| format!("\"{}\"", it.escape_default()));
                let names = names.collect::<Vec<_>>().join(", ");
                bail!("No file is named exactly {name:?}, and several look like it: {names}.");
            }
        }
    }
    // A last slash says that only a folder is meant.
    Ok(if path.ends_with('/') && !found.ends_with('/') { found + "/" } else { found })
}

fn look_alikes(base: &Descriptor, folder: &str, name: &str) -> Vec<String> {
    // A terminal escapes the name of a file that is dropped on it, but never a letter or a digit.
    let is_windows_path = name.split('\\').skip(1).any(|it| it.starts_with(char::is_alphanumeric));
    let unescaped = if is_windows_path { name.to_owned() } else { name.replace('\\', "") };
    let wanted = [fold(name), fold(&unescaped)];
    let entries = disk::open(base, folder, DescriptorFlags::READ).and_then(|it| disk::list(&it));
    // Nobody asked for this listing, so what it left out is no news.
    hidden::take_count();
    let names = entries.unwrap_or_default().into_iter().map(|entry| entry.name);
    names.filter(|name| wanted.contains(&fold(name))).collect()
}
