//! Reads the value and its unit, converts it, and says what was assumed.

use dashu_ratio::RBig;

use super::library::{Library, Unit};
use super::relation::Relation;
use crate::failure::{Outcome, excerpt, invalid};
use crate::interval::{Interval, Precision};
use crate::literal::{self, Operand, power_of_ten};
use crate::{DEFAULT_DIGITS, print};

/// How far to trust a factor that fend marks as approximate, such as one that holds π.
const TRUSTED_DIGITS: isize = 14;
const SHOWN_DIGITS: usize = 12;
/// The most numbers in one value, as in `1 day 2 h 3 min 4 s`.
const MAX_PARTS: usize = 6;

pub fn convert(value: Operand, from: &str, to: &str) -> Outcome<String> {
    let mut library = Library::new();
    let (value, mut source) = measurement(&mut library, value, from)?;
    let mut target = library.read(to)?;
    settle_letter(&mut source, &target)?;
    settle_letter(&mut target, &source)?;
    let mut relation = Relation::between(&mut library, &source, &target);
    if relation.is_err() && (take_as_force(&mut source) || take_as_force(&mut target)) {
        relation = Relation::between(&mut library, &source, &target);
    }
    let relation = relation?;
    let result = relation.apply(&value)?;
    let unit = format!(" {}", target.label);
    let mut lines = vec![if relation.is_exact || result.is_zero() {
        print::exact(&result, DEFAULT_DIGITS, &unit)
    } else {
        let precision = Precision::new(128);
        let error = &result * power_of_ten(-TRUSTED_DIGITS);
        let bounds = Interval::of(&(&result - &error), precision)?;
        let bounds = bounds.hull(Interval::of(&(result + error), precision)?);
        print::best_known(&bounds, SHOWN_DIGITS, &unit, precision)?
    }];
    for note in
        source.notes.into_iter().chain(target.notes).chain(relation.notes().map(String::from))
    {
        if !lines.contains(&note) {
            lines.push(note);
        }
    }
    Ok(lines.join("\n"))
}

/// A lone capital is meters, tonnes or grams, unless the other unit suggests something else.
fn settle_letter(unit: &mut Unit, other: &Unit) -> Outcome<()> {
    match (&*unit.label, &*other.label) {
        ("M", _) if other.formula.contains("mol") => unit.formula = "molar".to_owned(),
        ("T", "G") => {
            return invalid(
                "`T` and `G` are ambiguous. Write tesla and gauss, tonne and g, or TB and GB.",
            );
        }
        _ => {}
    }
    Ok(())
}

/// In a torque such as `ft-lb`, the pound is a force. Says whether `unit` is one.
fn take_as_force(unit: &mut Unit) -> bool {
    let is_torque = unit.formula.matches(['*', '/']).count() == 1 && {
        let words: Vec<_> = unit.formula.trim_matches(['(', ')']).split('*').collect();
        let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
        has(&["lb", "lbs", "pound", "pounds"]) && has(&["ft", "foot", "feet", "inch", "inches"])
    };
    if is_torque {
        unit.formula += "*(lbf/lb)";
        unit.notes.push("The pound is taken as a force (lbf).".to_owned());
    }
    is_torque
}

/// The unit is in `from`, or in the value as in `5 km` and `5 ft 11 in`, or the same in both.
fn measurement(library: &mut Library, value: Operand, from: &str) -> Outcome<(RBig, Unit)> {
    let text = literal::plain(value.text().unwrap_or_default())?;
    let has_from = !from.trim().is_empty();
    let parts = match (value.read("value"), parts(&text)) {
        (Err(_), Some(parts)) => parts,
        (number, _) if has_from => return Ok((number?, library.read(from)?)),
        (number, _) => return number.and(invalid("Give the value's unit in `from`, such as km.")),
    };
    let mut total = RBig::ZERO;
    let mut units: Vec<Unit> = Vec::new();
    for (number, name) in parts {
        let unit = library.read(name)?;
        total += match units.first().map(|first| Relation::between(library, &unit, first)) {
            None => number,
            Some(relation) => match relation? {
                relation if relation.is_proportional() => relation.apply(&number)?,
                _ => return invalid(format!("The parts of {} can't be added up.", excerpt(&text))),
            },
        };
        units.push(unit);
    }
    if has_from {
        let from = library.read(from)?;
        let is_same = |unit| Relation::between(library, unit, &from).is_ok_and(|r| r.is_identity());
        if !units.iter().any(is_same) {
            return invalid(format!(
                "`value` is {}, but `from` is {}. Give the unit once, and write a multiple in \
                 full: 5000, not 5k.",
                excerpt(&text),
                excerpt(&from.label)
            ));
        }
    }
    let notes = units.iter().flat_map(|unit| unit.notes.clone()).collect();
    let total = if text.trim_start().starts_with('-') { -total } else { total };
    Ok((total, Unit { notes, ..units.swap_remove(0) }))
}

/// Each number, without its sign, and the unit that follows it.
fn parts(text: &str) -> Option<Vec<(RBig, &str)>> {
    let text = text.trim();
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut parts = Vec::new();
    while !rest.is_empty() && parts.len() < MAX_PARTS {
        let (number, after) = rest.split_at(number_length(rest));
        // More likely millions than meters.
        if after == "M" {
            return None;
        }
        let after = after.trim_start();
        // In `L/100 km` and `m2`, the digits belong to the unit.
        let starts_part = |&at: &usize| {
            after[at..].trim_start().starts_with(|c: char| c.is_ascii_digit())
                && !after[..at].trim_end().ends_with('/')
                && !after[..at].ends_with(" per")
        };
        let end = after.match_indices(' ').map(|(at, _)| at).find(starts_part);
        let (unit, next) = after.split_at(end.unwrap_or(after.len()));
        if !unit.starts_with(|c: char| c.is_alphabetic() || "°℃℉%".contains(c)) {
            return None;
        }
        parts.push((literal::unsigned(number).ok()??, unit));
        rest = next.trim_start();
    }
    Some(parts).filter(|parts| rest.is_empty() && !parts.is_empty())
}

/// The `e` of `5e3 m` belongs to the number, and that of `5eV` to the unit.
fn number_length(text: &str) -> usize {
    let digits =
        |text: &str| text.bytes().take_while(|b| b.is_ascii_digit() || b"._".contains(b)).count();
    let length = digits(text);
    let exponent = text[length..].strip_prefix(['e', 'E']);
    match exponent.map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest)) {
        Some(rest) if digits(rest) > 0 => text.len() - rest.len() + digits(rest),
        _ => length,
    }
}
