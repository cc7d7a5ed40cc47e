//! Bounds that are sure to hold a real number, and arithmetic that keeps them so.

use std::cmp::Ordering;

use dashu_base::{Approximation, BitTest, UnsignedAbs};
use dashu_float::round::{Rounded, mode::HalfEven};
use dashu_float::{Context, FBig, FpResult, Repr};
use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::failure::{Failure, Outcome, invalid};

pub type Float = FBig<HalfEven, 2>;
/// How many bits each operation keeps.
pub type Precision = Context<HalfEven>;
/// A correctly rounded function from dashu.
pub type Kernel = fn(Precision, &Repr<2>) -> FpResult<Float>;

/// The binary exponent of 10^10,000,000.
const MAX_MAGNITUDE: isize = 33_219_281;
const TOO_WIDE: Failure = Failure::Unsettled("the size of an intermediate value");

#[derive(Clone)]
pub struct Interval {
    pub low: Float,
    pub high: Float,
}

/// The least `n` for which `|x| < 2^n`, or 0 for zero.
pub fn magnitude(x: &Float) -> isize {
    match x.repr().significand() {
        digits if digits.is_zero() => 0,
        digits => x.repr().exponent() + digits.unsigned_abs().bit_len() as isize,
    }
}

pub fn out_of_range<T>() -> Outcome<T> {
    invalid("A value is too large or too small: the size limit is 10^±10,000,000.")
}

impl Interval {
    pub fn point(x: Float) -> Self {
        Self { low: x.clone(), high: x }
    }

    pub fn of(x: &RBig, precision: Precision) -> Outcome<Self> {
        Self::rounded(precision.div_int(x.numerator(), x.denominator()), precision)
    }

    pub fn pi(precision: Precision) -> Self {
        Self::around(precision.pi(None).value(), precision)
    }

    /// One unit in the last place either way: twice what rounding can have cost.
    fn around(x: Float, precision: Precision) -> Self {
        if x.repr().significand().is_zero() {
            return Self::point(Float::ZERO);
        }
        let last_place = magnitude(&x) - precision.precision() as isize;
        let (digits, exponent) = x.into_repr().into_parts();
        let unit = last_place.min(exponent);
        let digits = digits << (exponent - unit) as usize;
        let error = IBig::ONE << (last_place - unit) as usize;
        Self {
            low: Float::from_parts(&digits - &error, unit),
            high: Float::from_parts(digits + error, unit),
        }
    }

    fn rounded(result: FpResult<Float>, precision: Precision) -> Outcome<Self> {
        match checked(result)? {
            Approximation::Exact(x) if !x.repr().significand().is_zero() => Ok(Self::point(x)),
            other => Ok(Self::around(other.value(), precision)),
        }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Keeps exponents far from where they would overflow.
    fn in_range(self) -> Outcome<Self> {
        let beyond = |x| magnitude(x).abs() > MAX_MAGNITUDE;
        match (beyond(&self.low), beyond(&self.high)) {
            (false, false) => Ok(self),
            _ if self.is_narrow() => out_of_range(),
            _ => Err(TOO_WIDE),
        }
    }

    /// Whether the sign and the order of magnitude are known.
    pub fn is_narrow(&self) -> bool {
        self.sign().is_some() && magnitude(&self.low).abs_diff(magnitude(&self.high)) <= 1
    }

    pub fn sign(&self) -> Option<Ordering> {
        let sign = |x: &Float| x.repr().significand().cmp(&IBig::ZERO);
        Some(sign(&self.low)).filter(|low| *low == sign(&self.high))
    }

    pub fn negate(&self) -> Self {
        Self { low: -&self.high, high: -&self.low }
    }

    pub fn abs(&self) -> Self {
        match self.sign() {
            Some(Ordering::Less) => self.negate(),
            Some(_) => self.clone(),
            None => Self { low: Float::ZERO, high: self.high.clone().max(-&self.low) },
        }
    }

    pub fn add(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        let sum =
            |a: &Float, b: &Float| Self::rounded(precision.add(a.repr(), b.repr()), precision);
        Self { low: sum(&self.low, &other.low)?.low, high: sum(&self.high, &other.high)?.high }
            .in_range()
    }

    pub fn multiply(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        self.corners(other, precision, Precision::mul)
    }

    pub fn divide(&self, other: &Self, precision: Precision) -> Outcome<Self> {
        match other.sign() {
            None | Some(Ordering::Equal) => Err(Failure::Unsettled("whether a divisor is zero")),
            Some(_) => self.corners(other, precision, Precision::div),
        }
    }

    fn corners(
        &self,
        other: &Self,
        precision: Precision,
        operation: fn(&Precision, &Repr<2>, &Repr<2>) -> FpResult<Float>,
    ) -> Outcome<Self> {
        let at = |a: &Float, b: &Float| {
            Self::rounded(operation(&precision, a.repr(), b.repr()), precision)
        };
        let side = |a| Ok(at(a, &other.low)?.hull(at(a, &other.high)?));
        side(&self.low)?.hull(side(&self.high)?).in_range()
    }

    pub fn power(&self, exponent: &IBig, precision: Precision) -> Outcome<Self> {
        let one = Self::point(Float::ONE);
        let base = if *exponent < IBig::ZERO { &one.divide(self, precision)? } else { self };
        let (_, exponent) = exponent.clone().into_parts();
        (0..exponent.bit_len()).rev().try_fold(one, |result, bit| {
            let size = result.abs();
            let square = size.multiply(&size, precision)?;
            if exponent.bit(bit) { square.multiply(base, precision) } else { Ok(square) }
        })
    }

    /// Applies a function that only rises, or only falls, between the bounds.
    pub fn monotonic(&self, kernel: Kernel, precision: Precision) -> Outcome<Self> {
        let low = Self::at(&self.low, kernel, precision)?;
        if self.low == self.high {
            return low.in_range();
        }
        low.hull(Self::at(&self.high, kernel, precision)?).in_range()
    }

    /// Applies sine or cosine, which move no faster than their argument and stay within ±1.
    pub fn wave(&self, kernel: Kernel, precision: Precision) -> Outcome<Self> {
        if magnitude(&self.abs().high) > precision.precision() as isize {
            return Err(Failure::Unsettled("the sine or cosine of so large an angle"));
        }
        let spread = self.add(&self.negate(), precision)?;
        Ok(Self::at(&self.low, kernel, precision)?.add(&spread, precision)?.within_one())
    }

    pub fn within_one(self) -> Self {
        Self { low: self.low.max(Float::NEG_ONE), high: self.high.min(Float::ONE) }
    }

    fn at(x: &Float, kernel: Kernel, precision: Precision) -> Outcome<Self> {
        Ok(Self::around(checked(kernel(precision, x.repr()))?.value(), precision))
    }

    /// The bounds as fractions. The caller sees to it that they are of moderate size.
    pub fn fractions(&self) -> [RBig; 2] {
        [&self.low, &self.high].map(|x| {
            RBig::from(x.repr().significand().clone()) * RBig::from(2).pow(x.repr().exponent())
        })
    }
}

fn checked(result: FpResult<Float>) -> Outcome<Rounded<Float>> {
    result.ok().filter(|x| !x.value_ref().repr().is_infinite()).ok_or(TOO_WIDE)
}
