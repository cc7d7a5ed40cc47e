//! Circular and hyperbolic functions, and their inverses.

use std::cmp::Ordering::{Equal, Greater, Less};

use crate::failure::{Failure, Outcome, invalid};
use crate::interval::{Float, Interval, Kernel, Precision};
use crate::powers::{exponential, ln, sqrt};
use crate::value::Value;

pub fn pi(precision: Precision) -> Value {
    Interval::pi(precision).into()
}

pub fn degree(precision: Precision) -> Outcome<Value> {
    pi(precision).divide(&180.into(), precision)
}

pub fn sin(x: &Value, precision: Precision) -> Outcome<Value> {
    Ok(x.bounds(precision)?.wave(|precision, x| precision.sin(x, None), precision)?.into())
}

pub fn cos(x: &Value, precision: Precision) -> Outcome<Value> {
    if x.is(0) {
        return Ok(1.into());
    }
    Ok(x.bounds(precision)?.wave(|precision, x| precision.cos(x, None), precision)?.into())
}

pub fn tan(x: &Value, precision: Precision) -> Outcome<Value> {
    let cos = cos(x, precision)?;
    cos.sign("whether tan is at a pole, where it has no value")?;
    sin(x, precision)?.divide(&cos, precision)
}

pub fn atan(x: &Value, precision: Precision) -> Outcome<Value> {
    Ok(x.bounds(precision)?.monotonic(|precision, x| precision.atan(x, None), precision)?.into())
}

pub fn atan2(y: &Value, x: &Value, precision: Precision) -> Outcome<Value> {
    const QUESTION: &str = "which quadrant atan2's point is in";
    if let Ok(Greater) = x.sign(QUESTION) {
        return atan(&y.divide(x, precision)?, precision);
    }
    let right_angles = match y.sign(QUESTION)? {
        Equal => return Ok(if x.sign(QUESTION)? == Less { pi(precision) } else { 0.into() }),
        Greater => 2,
        Less => -2,
    };
    let axis = pi(precision).divide(&right_angles.into(), precision)?;
    axis.subtract(&atan(&x.divide(y, precision)?, precision)?, precision)
}

pub fn asin(x: &Value, precision: Precision) -> Outcome<Value> {
    inverse_wave(x, |precision, x| precision.asin(x, None), precision)
}

pub fn acos(x: &Value, precision: Precision) -> Outcome<Value> {
    inverse_wave(x, |precision, x| precision.acos(x, None), precision)
}

fn inverse_wave(x: &Value, kernel: Kernel, precision: Precision) -> Outcome<Value> {
    let excess = x.abs().subtract(&1.into(), precision)?.bounds(precision)?;
    if excess.low > Float::ZERO {
        return invalid("asin and acos need a number from -1 to 1.");
    }
    if excess.high > Float::ZERO {
        return Err(Failure::Unsettled("whether the argument of asin or acos is beyond ±1"));
    }
    Ok(x.bounds(precision)?.within_one().monotonic(kernel, precision)?.into())
}

pub fn sinh(x: &Value, precision: Precision) -> Outcome<Value> {
    exponential(x, |precision, x| precision.sinh(x, None), precision)
}

pub fn cosh(x: &Value, precision: Precision) -> Outcome<Value> {
    if x.is(0) {
        return Ok(1.into());
    }
    exponential(&x.abs(), |precision, x| precision.cosh(x, None), precision)
}

pub fn tanh(x: &Value, precision: Precision) -> Outcome<Value> {
    // Beyond this limit tanh is ±1 to the last bit, and the bounds' margin covers the rest.
    let limit = Float::from(precision.precision());
    let Interval { low, high } = x.bounds(precision)?;
    let [low, high] = [low, high].map(|x| x.clamp(-&limit, limit.clone()));
    let bounds =
        Interval { low, high }.monotonic(|precision, x| precision.tanh(x, None), precision)?;
    Ok(bounds.within_one().into())
}

pub fn asinh(x: &Value, precision: Precision) -> Outcome<Value> {
    Ok(x.bounds(precision)?.monotonic(|precision, x| precision.asinh(x, None), precision)?.into())
}

pub fn acosh(x: &Value, precision: Precision) -> Outcome<Value> {
    let excess = x.subtract(&1.into(), precision)?;
    if excess.sign("whether the argument of acosh is below 1")? == Less {
        return invalid("acosh needs a number of at least 1.");
    }
    let product = excess.multiply(&x.add(&1.into(), precision)?, precision)?;
    asinh(&sqrt(&product, precision)?, precision)
}

pub fn atanh(x: &Value, precision: Precision) -> Outcome<Value> {
    let one = Value::from(1);
    if x.abs().subtract(&one, precision)?.sign("whether the argument of atanh is ±1")? != Less {
        return invalid("atanh needs a number between -1 and 1.");
    }
    let ratio = one.add(x, precision)?.divide(&one.subtract(x, precision)?, precision)?;
    ln(&ratio, precision)?.divide(&2.into(), precision)
}
