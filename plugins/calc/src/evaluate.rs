//! Runs a parsed expression at rising precision, until its digits are certain.

use std::cmp::Ordering;

use crate::failure::{Failure, Outcome};
use crate::interval::Precision;
use crate::parse::Step;
use crate::print;
use crate::value::Value;

/// Bits carried beyond those asked for, on the early attempts and on the last.
const EARLY_EXTRA_BITS: [usize; 2] = [64, 512];
const LAST_EXTRA_BITS: usize = 4096;

pub fn answer(steps: &[Step], digits: usize) -> Outcome<String> {
    let attempt = |extra_bits| {
        let precision = Precision::new(digits * 10 / 3 + extra_bits);
        match run(steps, precision)? {
            Value::Exact(truth) if matches!(steps.last(), Some(Step::Compare(_))) => {
                Ok(if truth.is_zero() { "False" } else { "True" }.to_owned())
            }
            Value::Exact(number) => Ok(print::exact(&number, digits, "")),
            Value::Within(bounds) if extra_bits == LAST_EXTRA_BITS => {
                print::best_known(&bounds, digits, "", precision)
            }
            Value::Within(bounds) => print::approximate(&bounds, digits, "", precision),
        }
    };
    for extra_bits in EARLY_EXTRA_BITS {
        match attempt(extra_bits) {
            Err(Failure::Unsettled(_)) => {}
            settled => return settled,
        }
    }
    attempt(LAST_EXTRA_BITS)
}

fn run(steps: &[Step], precision: Precision) -> Outcome<Value> {
    let mut stack = Vec::new();
    for step in steps {
        let value = match step {
            Step::Push(number) => Value::Exact(number.clone()),
            Step::Call(function, count) => {
                function.apply(&stack.split_off(stack.len() - count), precision)?
            }
            Step::Compare(symbols) => {
                let values = stack.split_off(stack.len() - symbols.len() - 1);
                Value::from(i32::from(holds(symbols, &values, precision)?))
            }
        };
        stack.push(value);
    }
    Ok(stack.swap_remove(0))
}

fn holds(symbols: &[&str], values: &[Value], precision: Precision) -> Outcome<bool> {
    for (&symbol, pair) in symbols.iter().zip(values.windows(2)) {
        let difference = pair[0].subtract(&pair[1], precision)?;
        let accepted = match difference.sign("whether two inexact values are equal")? {
            Ordering::Less => ["<", "<=", "!="],
            Ordering::Equal => ["==", "<=", ">="],
            Ordering::Greater => [">", ">=", "!="],
        };
        if !accepted.contains(&symbol) {
            return Ok(false);
        }
    }
    Ok(true)
}
