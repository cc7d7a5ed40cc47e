//! Reads a unit as people write it, and rebuilds it for fend from checked names and small powers.
//!
//! fend is a whole language, so the caller's text never reaches it as written.

use std::num::NonZeroU32;

use dashu_ratio::RBig;
use fend_core::{Context, CustomUnitAttribute};

use super::names::{self, DEFINITIONS, SYMBOLS};
use crate::failure::{Outcome, excerpt, invalid};
use crate::literal;

const MAX_CHARACTERS: usize = 60;

pub struct Unit {
    /// In fend's syntax.
    pub formula: String,
    /// What the formula is divided by, such as the 100 in `L/100km`. fend can't convert to that.
    pub divisor: RBig,
    /// For the reply.
    pub label: String,
    /// What was assumed.
    pub notes: Vec<String>,
}

pub struct Library(Context);

impl Library {
    pub fn new() -> Self {
        let mut context = Context::new();
        for (singular, plural, definition) in DEFINITIONS {
            let prefixes = CustomUnitAttribute::AllowLongPrefix;
            context.define_custom_unit_v1(singular, plural, definition, &prefixes);
        }
        for (symbol, definition) in SYMBOLS {
            let prefixes = CustomUnitAttribute::AllowShortPrefix;
            context.define_custom_unit_v1(symbol, "", definition, &prefixes);
        }
        Self(context)
    }

    fn ask(&mut self, question: &str) -> Option<String> {
        Some(fend_core::evaluate(question, &mut self.0).ok()?.get_main_result().to_owned())
    }

    /// What `number` of one unit is in another, and whether that is exact.
    pub fn image(&mut self, number: u8, from: &str, to: &str) -> Option<(RBig, bool)> {
        let text = self.ask(&format!("(({number} ({from})) to ({to})) to fraction"))?;
        let plain = text.trim_start_matches("approx. ");
        let fraction = plain.split(|c: char| !c.is_ascii_digit() && c != '-' && c != '/').next()?;
        Some((fraction.parse().ok()?, plain == text))
    }

    pub fn read(&mut self, text: &str) -> Outcome<Unit> {
        let mut unit = Unit {
            formula: String::new(),
            divisor: RBig::ONE,
            label: text.trim().to_owned(),
            notes: Vec::new(),
        };
        if text.chars().count() > MAX_CHARACTERS || self.quotient(text, &mut unit).is_none() {
            return invalid(format!(
                "{} is not a known unit, or is ambiguous. Give one unit with no number, such as \
                 GiB, km/h, m^2, °F or tonne. Mind the case (mW, MW) or spell it out (milliliter). \
                 There are no currencies.",
                excerpt(text)
            ));
        }
        Ok(unit)
    }

    fn quotient(&mut self, text: &str, unit: &mut Unit) -> Option<()> {
        let text = format!(" {}", literal::plain(text).ok()?);
        let text = text.replace("**", "^").replace(" per ", "/").replace("⁻¹", "^-1");
        let text = text.replace('²', "^2").replace('³', "^3").replace("^-", "^~");
        let mut parts = Vec::new();
        for part in text.split('/') {
            let part = part.trim();
            if parts.is_empty() && text.contains('/') && ["", "1"].contains(&part) {
                parts.push("1".to_owned());
                continue;
            }
            let part =
                part.strip_prefix('(').and_then(|part| part.strip_suffix(')')).unwrap_or(part);
            // A number may follow another unit and a slash, as in L/100km, but not as in 1/2 cup.
            let takes_count = parts.first().is_some_and(|first| first != "1");
            let name = part.trim_start_matches(|c: char| takes_count && c.is_ascii_digit());
            let count = &part[..part.len() - name.len()];
            if !count.is_empty() {
                unit.divisor *= RBig::from(count.parse::<NonZeroU32>().ok()?.get());
            }
            let words: Vec<_> =
                name.split([' ', '*', '-']).filter(|word| !word.is_empty()).collect();
            parts.push(format!("({})", self.product(&words, unit)?));
        }
        unit.formula = parts.join("/");
        Some(())
    }

    fn product(&mut self, words: &[&str], unit: &mut Unit) -> Option<String> {
        let is = |word: &str, names: &[&str]| names.contains(&&*word.to_lowercase());
        let (words, power) = match words {
            [] => return None,
            [first, rest @ ..] if is(first, &["square", "sq"]) => (rest, 2),
            [first, rest @ ..] if is(first, &["cubic", "cu"]) => (rest, 3),
            [only, last] if is(last, &["squared"]) => (&[*only][..], 2),
            [only, last] if is(last, &["cubed"]) => (&[*only][..], 3),
            _ => (words, 1),
        };
        // A name of several words, such as "nautical mile", comes before a product.
        let product = self.term(&words.join("_"), unit).or_else(|| {
            let terms: Option<Vec<_>> = words.iter().map(|word| self.term(word, unit)).collect();
            Some(terms?.join("*"))
        })?;
        Some(if power == 1 { product } else { format!("({product})^{power}") })
    }

    /// A name with an optional power of one digit: `m`, `m2`, `m^2`, or `s^~1` for `s^-1`.
    fn term(&mut self, text: &str, unit: &mut Unit) -> Option<String> {
        let Some(stem) = text.strip_suffix(|c| matches!(c, '1'..='9')) else {
            return self.name(text, unit);
        };
        let (word, sign) = match stem.strip_suffix("^~") {
            Some(word) => (word, "-"),
            None => (stem.strip_suffix('^').unwrap_or(stem), ""),
        };
        Some(format!("({}^({sign}{}))", self.name(word, unit)?, &text[stem.len()..]))
    }

    fn name(&mut self, word: &str, unit: &mut Unit) -> Option<String> {
        let is_name = word.chars().all(|c| c.is_alphabetic() || "_°℃℉%".contains(c));
        if word.is_empty() || !is_name || names::is_inexact(word) {
            return None;
        }
        let name = match names::respell(word) {
            Some(name) => name,
            None => {
                [word.to_owned(), word.to_lowercase()].into_iter().find(|name| self.knows(name))?
            }
        };
        unit.notes.extend(names::note(word, &name));
        Some(name)
    }

    /// Whether fend reads this as a unit, rather than a number, function or keyword.
    fn knows(&mut self, name: &str) -> bool {
        let Some(echo) = self.ask(&format!("1 {name}")) else { return false };
        let Some(echo) = echo.trim_start_matches("approx. ").strip_prefix('1').map(str::trim_start)
        else {
            return false;
        };
        // Failing an exact match fend ignores case, and would take mv for megavolts.
        let guessed_prefix = name.starts_with(['m', 'M', 'p', 'P'])
            && echo.eq_ignore_ascii_case(name)
            && echo[..1] != name[..1];
        // In MMOL and MSEC every letter is a capital, so the first says nothing.
        let guessed_mega = name.starts_with('M')
            && !name.contains(char::is_lowercase)
            && echo.strip_prefix('M').is_some_and(|base| base == name[1..].to_lowercase());
        echo.starts_with(|c: char| c.is_alphabetic() || "°%".contains(c))
            && !guessed_prefix
            && !guessed_mega
    }
}
