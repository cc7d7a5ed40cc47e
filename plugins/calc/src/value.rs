//! A number that is exact for as long as it can be, and its basic arithmetic.

use std::cmp::Ordering;

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::failure::{Failure, Outcome, invalid};
use crate::interval::{Float, Interval, Precision, magnitude};

/// A fraction with a longer numerator or denominator (about 78,900 digits) gives way to bounds.
pub const MAX_EXACT_BITS: usize = 1 << 18;

#[derive(Clone)]
pub enum Value {
    Exact(RBig),
    Within(Interval),
}

use Value::{Exact, Within};

impl From<i32> for Value {
    fn from(integer: i32) -> Self {
        Exact(integer.into())
    }
}

impl From<IBig> for Value {
    fn from(integer: IBig) -> Self {
        Exact(integer.into())
    }
}

impl From<Interval> for Value {
    fn from(bounds: Interval) -> Self {
        if bounds.sign() == Some(Ordering::Equal) { 0.into() } else { Within(bounds) }
    }
}

pub fn bits(x: &RBig) -> usize {
    x.numerator().unsigned_abs().bit_len().max(x.denominator().bit_len())
}

impl Value {
    pub fn bounds(&self, precision: Precision) -> Outcome<Interval> {
        match self {
            Exact(x) => Interval::of(x, precision),
            Within(bounds) => Ok(bounds.clone()),
        }
    }

    pub fn is(&self, integer: i32) -> bool {
        matches!(self, Exact(x) if *x == RBig::from(integer))
    }

    pub fn integer(&self) -> Option<&IBig> {
        match self {
            Exact(x) if x.is_int() => Some(x.numerator()),
            _ => None,
        }
    }

    pub fn sign(&self, question: &'static str) -> Outcome<Ordering> {
        match self {
            Exact(x) => Ok(x.numerator().cmp(&IBig::ZERO)),
            Within(bounds) => bounds.sign().ok_or(Failure::Unsettled(question)),
        }
    }

    pub fn negate(&self) -> Self {
        match self {
            Exact(x) => Exact(-x),
            Within(bounds) => Within(bounds.negate()),
        }
    }

    pub fn abs(&self) -> Self {
        match self {
            Exact(x) => Exact(x.clone().max(-x)),
            Within(bounds) => Within(bounds.abs()),
        }
    }

    fn combine(
        &self,
        other: &Self,
        precision: Precision,
        exact: fn(&RBig, &RBig) -> RBig,
        inexact: fn(&Interval, &Interval, Precision) -> Outcome<Interval>,
    ) -> Outcome<Self> {
        let (Exact(a), Exact(b)) = (self, other) else {
            return Ok(
                inexact(&self.bounds(precision)?, &other.bounds(precision)?, precision)?.into()
            );
        };
        match exact(a, b) {
            long if bits(&long) > MAX_EXACT_BITS => Ok(Interval::of(&long, precision)?.into()),
            result => Ok(Exact(result)),
        }
    }

    pub fn add(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        self.combine(other, precision, |a, b| a + b, Interval::add)
    }

    pub fn subtract(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        self.add(&other.negate(), precision)
    }

    pub fn multiply(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        self.combine(other, precision, |a, b| a * b, Interval::multiply)
    }

    pub fn divide(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        if other.is(0) {
            return invalid("Division by zero.");
        }
        self.combine(other, precision, |a, b| a / b, Interval::divide)
    }

    pub fn floor_divide(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        self.divide(other, precision)?.to_integer(RBig::floor, precision)
    }

    pub fn remainder(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        self.subtract(&self.floor_divide(other, precision)?.multiply(other, precision)?, precision)
    }

    pub fn compare(&self, other: &Self, precision: Precision) -> Outcome<Ordering> {
        match (self, other) {
            (Exact(a), Exact(b)) => Ok(a.cmp(b)),
            _ => self.subtract(other, precision)?.sign("whether two inexact values are equal"),
        }
    }

    pub fn max(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        Ok(match self.subtract(other, precision)?.sign("") {
            Ok(Ordering::Less) => other.clone(),
            Ok(_) => self.clone(),
            // Too close to tell apart, so either will do.
            Err(_) => self.bounds(precision)?.hull(other.bounds(precision)?).into(),
        })
    }

    /// Applies a rounding rule. The result is exact when both bounds give the same integer.
    pub fn to_integer(&self, rule: fn(&RBig) -> IBig, precision: Precision) -> Outcome<Self> {
        let bounds = match self {
            Exact(x) => return Ok(rule(x).into()),
            Within(bounds) => bounds,
        };
        if magnitude(&bounds.abs().high) > precision.precision() as isize {
            return Err(Failure::Unsettled(
                "the last digits of so large a number (for a^b % m, use pow(a, b, m))",
            ));
        }
        // Below a quarter only the sign counts, and a tiny bound would be a huge fraction.
        let moderate = |x: &Float| x.clone() << (-2 - magnitude(x)).max(0);
        let bounds = Interval { low: moderate(&bounds.low), high: moderate(&bounds.high) };
        match bounds.fractions().map(|x| rule(&x)) {
            [low, high] if low == high => Ok(low.into()),
            _ => Err(Failure::Unsettled(
                "which way to round an inexact value that lies on a boundary",
            )),
        }
    }
}

/// The nearest integer. A tie goes to the even one, as in Python.
pub fn round_half_even(x: &RBig) -> IBig {
    let away = x.round();
    if *x.denominator() == 2u8.into() && away.bit(0) { x.trunc() } else { away }
}
