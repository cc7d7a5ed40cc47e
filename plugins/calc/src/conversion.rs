//! Converts between units. fend supplies only the scale and offset; the arithmetic is ours.

use dashu_ratio::RBig;

use crate::failure::{Outcome, excerpt, invalid};
use crate::interval::{Interval, Precision};
use crate::literal::power_of_ten;
use crate::units::{Library, Unit};
use crate::{DEFAULT_DIGITS, print};

/// How far to trust a factor that fend marks as approximate, such as one that holds π.
const TRUSTED_DIGITS: isize = 14;
const SHOWN_DIGITS: usize = 12;

pub fn convert(value: &RBig, from: &str, to: &str) -> Outcome<String> {
    let mut library = Library::new();
    let (source, target) = (library.read(from)?, library.read(to)?);
    let mut image = |number| image(&mut library, number, &source, &target);
    let Some(((offset, _), (one, is_exact))) = image(0).zip(image(1)) else {
        return invalid(format!(
            "Can't convert {} to {}: they measure different things.",
            excerpt(from),
            excerpt(to)
        ));
    };
    let result = value * (one - &offset) + offset;
    let unit = format!(" {}", target.label);
    let mut text = if is_exact || result.is_zero() {
        print::exact(&result, DEFAULT_DIGITS, &unit)
    } else {
        let precision = Precision::new(128);
        let error = &result * power_of_ten(-TRUSTED_DIGITS);
        let bounds = Interval::of(&(&result - &error), precision)?;
        let bounds = bounds.hull(Interval::of(&(result + error), precision)?);
        print::best_known(&bounds, SHOWN_DIGITS, &unit, precision)?
    };
    for note in
        source.notes.iter().chain(target.notes.iter().filter(|note| !source.notes.contains(note)))
    {
        text += &format!("\n{note}");
    }
    Ok(text)
}

/// What `number` of one unit is in the other, and whether that is exact.
fn image(library: &mut Library, number: u8, from: &Unit, to: &Unit) -> Option<(RBig, bool)> {
    let text =
        library.ask(&format!("(({number} ({})) to ({})) to fraction", from.formula, to.formula))?;
    let plain = text.trim_start_matches("approx. ");
    let fraction = plain.split(|c: char| !c.is_ascii_digit() && c != '-' && c != '/').next()?;
    Some((fraction.parse().ok()?, plain == text))
}
