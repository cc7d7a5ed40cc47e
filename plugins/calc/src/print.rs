//! Writes results. A digit is printed only if it is certain, and anything rounded is marked.
//!
//! A `unit` is empty or starts with a space.

use std::f64::consts::LOG10_2;

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::failure::{Failure, Outcome};
use crate::interval::{Float, Interval, Precision, magnitude};
use crate::literal::power_of_ten;
use crate::value::round_half_even;

/// Some tokenizers spend a token on each digit, and clients refuse replies over 25,000 tokens.
pub const MAX_EXACT_CHARACTERS: usize = 20_000;
const NO_DIGITS: Failure = Failure::Unsettled("the first digit of the result");

pub fn exact(x: &RBig, digits: usize, unit: &str) -> String {
    let decimal = terminating(x);
    let is_decimal = decimal.is_some();
    let text = decimal.unwrap_or_else(|| format!("{}/{}", x.numerator(), x.denominator()));
    if is_decimal && text.len() <= MAX_EXACT_CHARACTERS {
        return text + unit;
    }
    let rounded = Rounded::new(x, digits, 0);
    if text.len() <= MAX_EXACT_CHARACTERS {
        format!("{text} {}", rounded.marked(unit, ""))
    } else {
        rounded.marked(unit, "; the exact value is too long to show")
    }
}

/// The decimal form, if it ends.
fn terminating(x: &RBig) -> Option<String> {
    if x.is_int() {
        return Some(x.numerator().to_string());
    }
    let twos = x.denominator().trailing_zeros()?;
    let mut rest = x.denominator() >> twos;
    let fives = rest.remove_word(5)?;
    if !rest.is_one() {
        return None;
    }
    let places = twos.max(fives);
    let scale = UBig::from(5u8).pow(places - fives) << (places - twos);
    Some(with_point(&(x.numerator() * scale), places))
}

fn with_point(digits: &IBig, places: usize) -> String {
    let sign = if *digits < IBig::ZERO { "-" } else { "" };
    let digits = digits.unsigned_abs().to_string();
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    [sign, whole, if places > 0 { "." } else { "" }, fraction].concat()
}

/// The digits asked for, if both bounds round to them.
pub fn approximate(
    bounds: &Interval,
    digits: usize,
    unit: &str,
    precision: Precision,
) -> Outcome<String> {
    let (ends, exponent) = scaled(bounds, precision)?;
    Ok(agreed(&ends, digits, exponent).ok_or(NO_DIGITS)?.marked(unit, ""))
}

/// All that can be said when the bounds will get no tighter.
pub fn best_known(
    bounds: &Interval,
    digits: usize,
    unit: &str,
    precision: Precision,
) -> Outcome<String> {
    if bounds.sign().is_none() {
        let exponent = (magnitude(&bounds.abs().high) as f64 * LOG10_2).floor() as isize + 1;
        if exponent > -(digits as isize) {
            return Err(NO_DIGITS);
        }
        return Ok(format!("≈ 0{unit} (approximate: zero, or nearer to it than 1e{exponent})"));
    }
    let (ends, exponent) = scaled(bounds, precision)?;
    // A value on a tie rounds neither way, but has a certain next digit.
    let counts = [digits, digits + 1].into_iter().chain((1..digits).rev());
    let rounded =
        counts.into_iter().find_map(|count| agreed(&ends, count, exponent)).ok_or(NO_DIGITS)?;
    Ok(rounded.marked(unit, if rounded.count < digits { "; no more could be settled" } else { "" }))
}

/// The bounds divided by a power of ten that brings them near 1, and that power.
fn scaled(bounds: &Interval, precision: Precision) -> Outcome<([RBig; 2], isize)> {
    if !bounds.is_narrow() {
        return Err(NO_DIGITS);
    }
    let exponent = ((magnitude(&bounds.low) - 1) as f64 * LOG10_2) as isize;
    let scale = Interval::point(Float::from(10)).power(&(-exponent).into(), precision)?;
    Ok((bounds.multiply(&scale, precision)?.fractions(), exponent))
}

fn agreed([low, high]: &[RBig; 2], count: usize, exponent: isize) -> Option<Rounded> {
    Some(Rounded::new(low, count, exponent))
        .filter(|low| *low == Rounded::new(high, count, exponent))
}

#[derive(PartialEq)]
struct Rounded {
    digits: IBig,
    count: usize,
    /// The power of ten of the first digit.
    exponent: isize,
}

impl Rounded {
    /// Rounds `x × 10^shift`, which isn't zero, to `count` significant digits.
    fn new(x: &RBig, count: usize, shift: isize) -> Self {
        let bits = x.numerator().bit_len() as f64 - x.denominator().bit_len() as f64;
        let limit = UBig::from(10u8).pow(count);
        // Starts too low, and rises until the digits fit.
        let mut exponent = (bits * LOG10_2).floor() as isize - 1;
        loop {
            let digits = round_half_even(&(x * power_of_ten(count as isize - 1 - exponent)));
            if (&digits).unsigned_abs() < limit {
                return Self { digits, count, exponent: exponent + shift };
            }
            exponent += 1;
        }
    }

    fn marked(&self, unit: &str, remark: &str) -> String {
        let Self { digits, count, exponent } = self;
        let number = if (-6..*count as isize).contains(exponent) {
            with_point(digits, (*count as isize - 1 - exponent) as usize)
        } else {
            format!("{}e{exponent}", with_point(digits, count - 1))
        };
        let plural = if *count == 1 { "" } else { "s" };
        format!("≈ {number}{unit} (approximate, {count} significant digit{plural}{remark})")
    }
}
