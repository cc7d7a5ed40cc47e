//! The names that editors, file managers and people give to a copy of a file.

const WORDS: [&str; 15] = [
    "bak", "backup", "bk", "bkp", "old", "orig", "original", "prev", "save", "copy", "tmp", "swp",
    "swo", "dpkg", "rpmsave",
];
const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];
/// `.npmrc.bak.2027-01-04` has four marks. The bound keeps a long name cheap.
const MAX_MARKS: usize = 8;

/// The names that a file called `name`, in lower case, may be a backup of.
pub fn originals(name: &str) -> Vec<String> {
    let names = std::iter::successors(without_mark(name), |name| without_mark(name));
    let mut names: Vec<_> = names.take(MAX_MARKS).collect();
    // Vim's swap file for `token.json` is `.token.json.swp`.
    let swapped = name.strip_suffix(".swp").or(name.strip_suffix(".swo"));
    names.extend(swapped.and_then(|rest| rest.strip_prefix('.')).map(str::to_owned));
    names
}

fn without_mark(name: &str) -> Option<String> {
    // Emacs writes `name~`, `name.~1~` and `#name#`.
    if let Some(rest) = name.strip_suffix('~') {
        return Some(rest.replace(".~", "."));
    }
    if let Some(rest) = name.strip_prefix('#').and_then(|rest| rest.strip_suffix('#')) {
        return Some(rest.to_owned());
    }
    if let Some(rest) = without_last_word(name) {
        return Some(rest.to_owned());
    }
    // File managers put the mark before the extension: `token (1).json`, `token copy.json`.
    let (stem, extension) = name.rsplit_once('.')?;
    Some([without_last_word(stem)?, extension].join("."))
}

/// Drops a last word that marks a copy: one of `WORDS`, or a number such as a date.
fn without_last_word(name: &str) -> Option<&str> {
    let (rest, word) = name.rsplit_once(SEPARATORS)?;
    let word = word.trim_matches(['(', ')']);
    let letters = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_mark = !word.is_empty() && (letters.is_empty() || WORDS.contains(&letters));
    Some(rest.trim_end_matches(SEPARATORS)).filter(|rest| is_mark && !rest.is_empty())
}
