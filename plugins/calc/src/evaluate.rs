//! Runs a parsed expression at rising precision, until its digits are certain.

use std::cmp::Ordering;

use crate::dates;
use crate::failure::{Failure, Outcome, invalid};
use crate::interval::Precision;
use crate::parse::{Program, Step};
use crate::print::{self, MAX_EXACT_CHARACTERS};
use crate::quantity::{Quantity, numbers};
use crate::value::Value;

/// Bits carried beyond those asked for, on the early attempts and on the last.
const EARLY_EXTRA_BITS: [usize; 2] = [64, 512];
const LAST_EXTRA_BITS: usize = 4096;

pub fn answer(program: &Program, digits: usize) -> Outcome<String> {
    for extra_bits in EARLY_EXTRA_BITS {
        match attempt(program, digits, extra_bits) {
            Err(Failure::Unsettled(_)) => {}
            settled => return settled,
        }
    }
    attempt(program, digits, LAST_EXTRA_BITS)
}

fn attempt(program: &Program, digits: usize, extra_bits: usize) -> Outcome<String> {
    let precision = Precision::new(digits * 10 / 3 + extra_bits);
    let number = |value: &Value| match value {
        Value::Exact(number) => Ok(print::exact(number, digits, "")),
        Value::Within(bounds) if extra_bits == LAST_EXTRA_BITS => {
            print::best_known(bounds, digits, "", precision)
        }
        Value::Within(bounds) => print::approximate(bounds, digits, "", precision),
    };
    let mut text = match run(&program.steps, precision)? {
        Quantity::Duration(duration) => duration.print(program.unit, digits)?,
        other if program.unit.is_some() => {
            return invalid(format!("Only a duration has a unit, and this is {}.", other.kind()));
        }
        Quantity::Number(truth) if matches!(program.steps.last(), Some(Step::Compare(_))) => {
            if truth.is(0) { "False" } else { "True" }.to_owned()
        }
        Quantity::Number(value) => number(&value)?,
        Quantity::List(values) => list(&values, &number)?,
        Quantity::Moment(moment) => moment.print()?,
        Quantity::Weekday(name) => name.to_owned(),
    };
    if let Some(note) = &program.note {
        text += &format!("\n{note}");
    }
    Ok(text)
}

fn list(values: &[Value], number: &dyn Fn(&Value) -> Outcome<String>) -> Outcome<String> {
    let mut text = String::new();
    for value in values {
        text += if text.is_empty() { "[" } else { ", " };
        text += &number(value)?;
        if text.len() > MAX_EXACT_CHARACTERS {
            return invalid(format!(
                "The result is too long: the limit for a list is {MAX_EXACT_CHARACTERS} characters."
            ));
        }
    }
    Ok(text + "]")
}

fn run(steps: &[Step], precision: Precision) -> Outcome<Quantity> {
    let mut stack = Vec::new();
    for step in steps {
        let mut take = |count| stack.split_off(stack.len() - count);
        let quantity = match step {
            Step::Push(quantity) => quantity.clone(),
            Step::Call(function, count) => function.apply(&take(*count), precision)?,
            Step::List(count) => match numbers(&take(*count)) {
                Some(values) => Quantity::List(values),
                None => return invalid("A list in [ ] holds only numbers."),
            },
            Step::Compare(symbols) => {
                let truth = holds(symbols, &take(symbols.len() + 1), precision)?;
                Quantity::Number(i32::from(truth).into())
            }
        };
        stack.push(quantity);
    }
    Ok(stack.swap_remove(0))
}

fn holds(symbols: &[&str], quantities: &[Quantity], precision: Precision) -> Outcome<bool> {
    for (&symbol, pair) in symbols.iter().zip(quantities.windows(2)) {
        let order = match pair {
            [Quantity::Number(a), Quantity::Number(b)] => a.compare(b, precision)?,
            _ => dates::compare(&pair[0], &pair[1])?,
        };
        let accepted = match order {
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
