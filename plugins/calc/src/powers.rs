//! Powers, roots and logarithms, which are exact whenever the answer is a fraction.

use std::cmp::Ordering;

use dashu_base::{BitTest, EstimatedLog2, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::failure::{Failure, Outcome, invalid};
use crate::interval::{Float, Interval, Kernel, Precision, magnitude, out_of_range};
use crate::value::Value::{self, Exact};
use crate::value::{MAX_EXACT_BITS, bits};

const NOT_REAL: &str = "A root or fractional power of a negative number is not real, and there are \
                        no complex numbers. For an odd root, use cbrt(x) or root(x, n).";

pub fn power(base: &Value, exponent: &Value, precision: Precision) -> Outcome<Value> {
    if let Some(exponent) = exponent.integer() {
        return integer_power(base, exponent, precision);
    }
    if base.is(0) {
        let sign = exponent.sign("the sign of an exponent of zero")?;
        return integer_power(base, &IBig::from(sign as i8), precision);
    }
    if matches!(exponent, Exact(x) if *x == half()) {
        return sqrt(base, precision);
    }
    if base.sign("the sign of a power's base")?.is_lt() {
        return match exponent {
            Exact(_) => invalid(NOT_REAL),
            _ => invalid("A negative base needs an exponent that is an exact integer."),
        };
    }
    if let (Exact(base), Exact(exponent)) = (base, exponent)
        && let Some(root) = exact_root(base, exponent.denominator())
    {
        return integer_power(&Exact(root), exponent.numerator(), precision);
    }
    exp(&ln(base, precision)?.multiply(exponent, precision)?, precision)
}

fn half() -> RBig {
    RBig::from_parts(IBig::ONE, 2u8.into())
}

fn integer_power(base: &Value, exponent: &IBig, precision: Precision) -> Outcome<Value> {
    if exponent.is_zero() || base.is(1) {
        return Ok(1.into());
    }
    if base.is(-1) {
        return Ok(if exponent.bit(0) { -1 } else { 1 }.into());
    }
    if base.is(0) {
        return if *exponent > IBig::ZERO { Ok(0.into()) } else { invalid("Division by zero.") };
    }
    if let (Exact(base), Ok(exponent)) = (base, i32::try_from(exponent)) {
        let size = base.numerator().log2_est().max(base.denominator().log2_est());
        if size * exponent.unsigned_abs() as f32 <= MAX_EXACT_BITS as f32 {
            return Ok(Exact(base.pow(exponent as isize)));
        }
    }
    Ok(base.bounds(precision)?.power(exponent, precision)?.into())
}

/// The root of a fraction that isn't negative, if that is a fraction too.
fn exact_root(x: &RBig, degree: &UBig) -> Option<RBig> {
    let degree = usize::try_from(degree).ok().filter(|&degree| degree <= bits(x).max(2))?;
    let root =
        |n: &UBig| Some(n.nth_root_with_exact(degree)).filter(|root| root.1).map(|root| root.0);
    Some(RBig::from_parts(root(&x.numerator().unsigned_abs())?.into(), root(x.denominator())?))
}

pub fn sqrt(x: &Value, precision: Precision) -> Outcome<Value> {
    let bounds = x.bounds(precision)?;
    if bounds.sign() == Some(Ordering::Less) {
        return invalid(NOT_REAL);
    }
    if bounds.low < Float::ZERO {
        return Err(Failure::Unsettled("whether the number under a square root is negative"));
    }
    if let Exact(x) = x
        && let Some(root) = exact_root(x, &2u8.into())
    {
        return Ok(Exact(root));
    }
    Ok(bounds.monotonic(|precision, x| precision.sqrt(x), precision)?.into())
}

pub fn root(x: &Value, degree: &Value, precision: Precision) -> Outcome<Value> {
    let exponent = Value::from(1).divide(degree, precision)?;
    let is_odd = degree.integer().is_some_and(|degree| degree.bit(0));
    if is_odd && x.sign("the sign of the number under a root")?.is_lt() {
        return Ok(power(&x.negate(), &exponent, precision)?.negate());
    }
    power(x, &exponent, precision)
}

pub fn exp(x: &Value, precision: Precision) -> Outcome<Value> {
    if x.is(0) {
        return Ok(1.into());
    }
    exponential(x, |precision, x| precision.exp(x, None), precision)
}

/// Applies a monotonic function that grows like `exp`, unless the result would be out of range.
pub fn exponential(x: &Value, kernel: Kernel, precision: Precision) -> Outcome<Value> {
    let bounds = x.bounds(precision)?;
    match magnitude(&bounds.abs().high) {
        ..=25 => Ok(bounds.monotonic(kernel, precision)?.into()),
        _ if bounds.is_narrow() => out_of_range(),
        _ => Err(Failure::Unsettled("the size of an exponent")),
    }
}

pub fn ln(x: &Value, precision: Precision) -> Outcome<Value> {
    if x.sign("whether a logarithm's argument is positive")?.is_le() {
        return invalid("A logarithm needs a number above zero.");
    }
    Ok(x.bounds(precision)?.monotonic(|precision, x| precision.ln(x, None), precision)?.into())
}

pub fn log(x: &Value, base: &Value, precision: Precision) -> Outcome<Value> {
    if base.is(1) {
        return invalid("A logarithm's base can't be 1.");
    }
    let result = ln(x, precision)?.divide(&ln(base, precision)?, precision)?;
    if let (Exact(x), Exact(base), Value::Within(bounds)) = (x, base, &result)
        && let Some(exact) = exact_log(x, base, bounds)
    {
        return Ok(Exact(exact));
    }
    Ok(result)
}

/// Tries the simplest fraction between the bounds, so that `floor(log10(1000))` has an answer.
fn exact_log(x: &RBig, base: &RBig, bounds: &Interval) -> Option<RBig> {
    if !bounds.is_narrow() || magnitude(&bounds.low).abs() > 20 {
        return None;
    }
    let [low, high] = bounds.fractions();
    let guess = RBig::simplest_in(low, high);
    let root = exact_root(base, guess.denominator())?;
    let exponent = isize::try_from(guess.numerator()).ok()?;
    let could_match = (bits(&root).max(2) - 1).checked_mul(exponent.unsigned_abs())? <= bits(x);
    (could_match && root.pow(exponent) == *x).then_some(guess)
}
