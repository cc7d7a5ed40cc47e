//! The names that editors, file managers and people give to a copy of a file.

const WORDS: [&str; 24] = [
    "bak", "backup", "bk", "bkp", "old", "orig", "original", "prev", "save", "copy", "tmp", "lock",
    "rej", "local", "remote", "base", "jb", "dpkg", "rpmsave", "rpmnew", "pacsave", "pacnew",
    "conflict", "gz",
];
const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];
/// `.npmrc.bak.2027-01-04` has four marks. The bound keeps a long name cheap.
const MAX_MARKS: usize = 8;

/// The names that a file called `name`, in lower case, may be a backup of.
pub fn originals(name: &str) -> impl Iterator<Item = String> {
    std::iter::successors(without_mark(name), |name| without_mark(name)).take(MAX_MARKS)
}

fn without_mark(name: &str) -> Option<String> {
    // Emacs writes `name~`, `name.~1~` and `#name#`.
    if let Some(rest) = name.strip_suffix('~') {
        return Some(rest.replace(".~", "."));
    }
    let autosave = || name.strip_prefix('#')?.strip_suffix('#');
    if let Some(rest) = autosave().or(name.strip_prefix("copy of ")).or(without_last_word(name, 1))
    {
        return Some(rest.to_owned());
    }
    // File managers put the mark before the extension, as in `token copy.json`. A short number there
    // is no mark: `icon-1.json` is a file of its own.
    let (stem, extension) = name.rsplit_once('.')?;
    Some([without_last_word(stem, 4)?, extension].join("."))
}

/// Drops a last word that marks a copy: one of `WORDS`, a number or a time, or a remark in brackets.
fn without_last_word(name: &str, min_digits: usize) -> Option<&str> {
    let name = name.trim_end_matches('_');
    let (rest, word) = name.rsplit_once(SEPARATORS)?;
    if word.ends_with(')') {
        return name.rsplit_once('(').map(|(rest, _)| rest.trim_end());
    }
    let is_digit = |letter: char| letter.is_ascii_digit();
    let is_time =
        word.starts_with(is_digit) && word.chars().all(|it| is_digit(it) || "tz:+".contains(it));
    let is_number = is_time && (word.len() >= min_digits || name[rest.len()..].starts_with(' '));
    let rest = match is_number || WORDS.contains(&word.trim_end_matches(is_digit)) {
        true => rest,
        // Syncthing ends its mark with a device's name.
        false if word.len() == 7 => name.split_once(".sync-conflict-")?.0,
        false => return None,
    };
    Some(rest.trim_end_matches(SEPARATORS)).filter(|rest| !rest.is_empty())
}
