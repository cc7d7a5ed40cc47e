//! Tells the commas between a call's arguments from thousands separators and decimal commas.

use crate::failure::{Outcome, excerpt, invalid};

/// A comma, with the characters of the numbers that touch it.
struct Comma<'a> {
    left: &'a str,
    right: &'a str,
    /// The text up to the next comma of this call. The last has none.
    argument: Option<&'a str>,
    is_spaced: bool,
    /// Whether only a whole number lies between it and the opening bracket.
    follows_integer: bool,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Comma<'a> {
    fn at(text: &'a str, index: usize, next: Option<usize>) -> Self {
        let is_outside = |c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_';
        let (before, after) = (&text[..index], &text[index + 1..]);
        Self {
            left: before.rsplit(is_outside).next().unwrap_or_default(),
            right: after.split(is_outside).next().unwrap_or_default(),
            argument: next.map(|next| &text[index + 1..next]),
            is_spaced: after.starts_with(' '),
            follows_integer: before.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('('),
        }
    }

    /// The digits that follow, up to any decimal point.
    fn group(&self) -> &str {
        self.right.split('.').next().filter(|group| is_digits(group)).unwrap_or_default()
    }

    /// As in `1,250` and `1,250.50`.
    fn fits_thousands(&self) -> bool {
        is_digits(self.left) && self.left.len() <= 3 && self.left != "0" && self.group().len() == 3
    }

    /// As in `1,5` and `1.250,50`.
    fn fits_decimal(&self) -> bool {
        let mut groups = self.left.split('.');
        groups.next().is_some_and(is_digits)
            && groups.all(|group| is_digits(group) && group.len() == 3)
            && is_digits(self.right)
    }

    fn excerpt(&self) -> String {
        excerpt(&format!("{},{}", self.left, self.right))
    }
}

/// Refuses a list whose commas look like parts of numbers, and gives a note if one only might be.
///
/// `places` are the offsets in `text` of the commas in one pair of brackets.
pub fn check(function: &str, text: &str, places: &[usize]) -> Outcome<Option<String>> {
    let commas: Vec<_> = (0..places.len())
        .map(|at| Comma::at(text, places[at], places.get(at + 1).copied()))
        .collect();
    // The first comma of each number, if every comma that can be a thousands separator is one.
    let mut firsts = Vec::new();
    let mut count = 1;
    let mut continues = false;
    for comma in &commas {
        if !comma.fits_thousands() {
            count += 1;
        } else if !continues {
            firsts.push(comma);
        }
        continues = comma.fits_thousands() && comma.argument == Some(comma.right);
    }
    // Whoever writes 1500 doesn't also write 1,500.
    let is_long = |digits: &str| digits.bytes().take_while(u8::is_ascii_digit).count() > 3;
    if commas.iter().any(|comma| is_long(comma.left) || is_long(comma.right)) {
        firsts.clear();
    }
    // As in `sum(1,250,3,400)`.
    let is_mostly_grouped = firsts.len() > 1 && firsts.len() * 2 > count;
    // A list such as `100,200.5,300` is usual, so only a shorter first group raises a doubt.
    firsts.retain(|comma| is_mostly_grouped || comma.left.len() < 3);
    // As in `sum(1,250.50,75)`.
    let has_decimals =
        |comma: &Comma| comma.right.contains('.') && (count > 1 || function == "sum");
    let grouped = firsts.iter().copied().find(|comma| is_mostly_grouped || has_decimals(comma));
    if let Some(comma) = grouped.or_else(|| misplaced(function, &commas)) {
        return invalid(format!(
            "The comma in {} could be part of a number. Write 1250.5, not 1,250.5 or 1250,5, and \
             put a space after all commas between arguments.",
            comma.excerpt()
        ));
    }
    // If all would make one number, as in `max(1,500)`, nobody means that.
    let doubtful = firsts.first().filter(|_| count > 1);
    Ok(doubtful.map(|comma| format!("{} is taken as two numbers.", comma.excerpt())))
}

/// The first comma that makes better sense inside a number than between two.
fn misplaced<'a>(function: &str, commas: &'a [Comma]) -> Option<&'a Comma<'a>> {
    let is_mixed = commas.iter().any(|comma| comma.is_spaced);
    let is_european =
        |comma: &Comma| comma.fits_decimal() && comma.left.contains('.') && comma.right.len() == 2;
    let has_european = commas.iter().filter(|comma| is_european(comma)).count() > 1;
    commas.iter().find(|comma| {
        let (group, is_tight) = (comma.group(), comma.fits_decimal() || comma.fits_thousands());
        let has_spaces = comma.argument.is_some_and(|argument| {
            argument.contains(' ') && argument.ends_with(|c: char| c.is_ascii_digit())
        });
        // `max(1,000)`, `sum(1,5, 2,5)`, `sum(1,5 + 2,5)` and `sum(1.250,50,3.400,25)`.
        !comma.left.is_empty() && group.len() > 1 && group.starts_with('0')
            || is_tight && (is_mixed || has_spaces)
            || has_european && is_european(comma)
            // Nobody rounds to hundreds of places, or takes such a base.
            || matches!(function, "round" | "log") && group.len() == 3
            // Nor does anybody round a whole number, and here the readings differ: `round(3,7)`.
            || function == "round" && comma.follows_integer && is_tight && group >= "5"
    })
}
