//! Statistics, as Python's `statistics` module defines them.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::failure::{Outcome, invalid};
use crate::interval::Precision;
use crate::powers::{power, root, sqrt};
use crate::value::Value;

const MAX_QUANTILES: usize = 100;

fn number(count: usize) -> Value {
    IBig::from(count).into()
}

fn map(values: &[Value], step: &dyn Fn(&Value) -> Outcome<Value>) -> Outcome<Vec<Value>> {
    values.iter().map(step).collect()
}

pub fn sum(values: &[Value], precision: Precision) -> Outcome<Value> {
    values.iter().try_fold(0.into(), |sum: Value, value| sum.add(value, precision))
}

pub fn product(values: &[Value], precision: Precision) -> Outcome<Value> {
    values.iter().try_fold(1.into(), |product: Value, value| product.multiply(value, precision))
}

pub fn mean(values: &[Value], precision: Precision) -> Outcome<Value> {
    sum(values, precision)?.divide(&number(values.len()), precision)
}

fn refuse_negatives(values: &[Value]) -> Outcome<()> {
    for value in values {
        if value.sign("whether an inexact value is negative")?.is_lt() {
            return invalid("A geometric or harmonic mean takes no negative number.");
        }
    }
    Ok(())
}

pub fn geometric_mean(values: &[Value], precision: Precision) -> Outcome<Value> {
    refuse_negatives(values)?;
    root(&product(values, precision)?, &number(values.len()), precision)
}

pub fn harmonic_mean(values: &[Value], precision: Precision) -> Outcome<Value> {
    refuse_negatives(values)?;
    if values.iter().any(|value| value.is(0)) {
        return Ok(0.into());
    }
    let invert = |value: &Value| Value::from(1).divide(value, precision);
    invert(&mean(&map(values, &invert)?, precision)?)
}

fn deviations(values: &[Value], precision: Precision) -> Outcome<Vec<Value>> {
    let mean = mean(values, precision)?;
    map(values, &|value| value.subtract(&mean, precision))
}

pub fn sum_of_squares(values: &[Value], precision: Precision) -> Outcome<Value> {
    sum(&map(values, &|value| power(value, &2.into(), precision))?, precision)
}

fn squared_deviations(values: &[Value], precision: Precision) -> Outcome<Value> {
    sum_of_squares(&deviations(values, precision)?, precision)
}

fn degrees_of_freedom(sample: &[Value]) -> Outcome<Value> {
    match sample.len() {
        ..2 => invalid("This statistic needs at least two values."),
        count => Ok(number(count - 1)),
    }
}

pub fn variance(sample: &[Value], precision: Precision) -> Outcome<Value> {
    squared_deviations(sample, precision)?.divide(&degrees_of_freedom(sample)?, precision)
}

pub fn population_variance(values: &[Value], precision: Precision) -> Outcome<Value> {
    squared_deviations(values, precision)?.divide(&number(values.len()), precision)
}

pub fn covariance(x: &[Value], y: &[Value], precision: Precision) -> Outcome<Value> {
    let mut sum = Value::from(0);
    for (x, y) in deviations(x, precision)?.iter().zip(&deviations(y, precision)?) {
        sum = sum.add(&x.multiply(y, precision)?, precision)?;
    }
    sum.divide(&degrees_of_freedom(x)?, precision)
}

fn nonzero_variance(sample: &[Value], precision: Precision) -> Outcome<Value> {
    match variance(sample, precision)? {
        zero if zero.is(0) => {
            invalid("This statistic is undefined if a list's values are all equal.")
        }
        variance => Ok(variance),
    }
}

pub fn correlation(x: &[Value], y: &[Value], precision: Precision) -> Outcome<Value> {
    let spread =
        nonzero_variance(x, precision)?.multiply(&nonzero_variance(y, precision)?, precision)?;
    covariance(x, y, precision)?.divide(&sqrt(&spread, precision)?, precision)
}

/// The slope and the intercept.
pub fn linear_regression(x: &[Value], y: &[Value], precision: Precision) -> Outcome<Vec<Value>> {
    let slope = covariance(x, y, precision)?.divide(&nonzero_variance(x, precision)?, precision)?;
    let rise = slope.multiply(&mean(x, precision)?, precision)?;
    Ok(vec![slope, mean(y, precision)?.subtract(&rise, precision)?])
}

type Order = fn(&Value, &Value, Precision) -> Outcome<Ordering>;

/// Each distinct value in rising order, as the positions at which it occurs.
fn tally(values: &[Value], order: Order, precision: Precision) -> Outcome<Vec<Vec<usize>>> {
    // A comparison can fail, which the standard sorts and searches don't allow for.
    let mut groups: Vec<Vec<usize>> = Vec::new();
    'values: for (position, value) in values.iter().enumerate() {
        let (mut low, mut high) = (0, groups.len());
        while low < high {
            let middle = (low + high) / 2;
            match order(value, &values[groups[middle][0]], precision)? {
                Ordering::Less => high = middle,
                Ordering::Greater => low = middle + 1,
                Ordering::Equal => {
                    groups[middle].push(position);
                    continue 'values;
                }
            }
        }
        groups.insert(low, vec![position]);
    }
    Ok(groups)
}

pub fn sorted(values: &[Value], precision: Precision) -> Outcome<Vec<Value>> {
    let order: Order = |a, b, precision| match (a, b) {
        // Whichever is the greater, the same bounds hold it.
        (Value::Within(a), Value::Within(b)) if a.low == b.low && a.high == b.high => {
            Ok(Ordering::Equal)
        }
        _ => a.compare(b, precision),
    };
    let groups = tally(values, order, precision)?;
    Ok(groups.iter().flatten().map(|&position| values[position].clone()).collect())
}

/// The most common values, in the order in which they first occur.
pub fn modes(values: &[Value], precision: Precision) -> Outcome<Vec<Value>> {
    let mut counts = vec![0; values.len()];
    for group in tally(values, Value::compare, precision)? {
        counts[group[0]] = group.len();
    }
    let most = counts.iter().max();
    let modes = values.iter().zip(&counts).filter(|(_, count)| Some(*count) == most);
    Ok(modes.map(|(value, _)| value.clone()).collect())
}

/// The value at a fractional index, on the line through the nearest two.
fn interpolate(sorted: &[Value], index: RBig, precision: Precision) -> Outcome<Value> {
    let below = usize::try_from(index.floor()).unwrap_or(0).min(sorted.len().saturating_sub(2));
    let weight = Value::Exact(index - RBig::from(below));
    let above = sorted.get(below + 1).unwrap_or(&sorted[below]);
    let rest = Value::from(1).subtract(&weight, precision)?;
    sorted[below].multiply(&rest, precision)?.add(&above.multiply(&weight, precision)?, precision)
}

/// NumPy's `percentile` and a spreadsheet's: 0 is the least value, and 100 the greatest.
pub fn percentile(values: &[Value], percent: &Value, precision: Precision) -> Outcome<Value> {
    match percent {
        Value::Exact(percent) if (RBig::ZERO..=100.into()).contains(percent) => {
            let index = percent * RBig::from(values.len() - 1) / RBig::from(100);
            interpolate(&sorted(values, precision)?, index, precision)
        }
        _ => invalid("A percentile must be an exact number from 0 to 100."),
    }
}

/// The points that cut the values into equal parts, by Python's default "exclusive" method.
pub fn quantiles(values: &[Value], parts: &Value, precision: Precision) -> Outcome<Vec<Value>> {
    let Some(Ok(parts @ 2..=MAX_QUANTILES)) = parts.integer().map(usize::try_from) else {
        return invalid(format!("quantiles([...], n) needs a whole n from 2 to {MAX_QUANTILES}."));
    };
    degrees_of_freedom(values)?;
    let sorted = sorted(values, precision)?;
    let index = |cut| RBig::from(cut * (values.len() + 1)) / RBig::from(parts) - RBig::ONE;
    (1..parts).map(|cut| interpolate(&sorted, index(cut), precision)).collect()
}
