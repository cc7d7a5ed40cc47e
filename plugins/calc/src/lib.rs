//! A calculator that prints no wrong digit: exact where it can be, and rigorous bounds elsewhere.

mod commas;
mod dates;
mod evaluate;
mod failure;
mod functions;
mod integers;
mod interval;
mod literal;
mod parse;
mod powers;
mod print;
mod quantity;
mod statistics;
mod tokens;
mod trigonometry;
mod units;
mod value;

use toolcrib_sdk::{Result, bail, plugin, tool};

use literal::Operand;

const DEFAULT_DIGITS: usize = 15;
const MAX_DIGITS: usize = 1000;

/// Adds two numbers exactly. Pass numbers over 15 digits as strings.
#[tool(read_only)]
fn add(a: Operand, b: Operand) -> Result<String> {
    Ok(print::exact(&(a.read("a")? + b.read("b")?), DEFAULT_DIGITS, ""))
}

/// Evaluates one math expression (no variables or code). Has + - * / % (remainder) ^ (power), sqrt, log (natural), log10, sin (radians), round, factorial, pi, median, stdev, dates (2027-03-01 + 30 days) and more. Exact unless marked ≈.
#[tool(read_only)]
fn eval(
    /// Such as (2^64 - 1) / 3
    expression: String,
    /// Significant digits (not decimal places) if inexact. Default 15
    #[schemars(range(min = 1, max = MAX_DIGITS))]
    digits: Option<usize>,
) -> Result<String> {
    let digits = digits.unwrap_or(DEFAULT_DIGITS);
    if !(1..=MAX_DIGITS).contains(&digits) {
        bail!("`digits` must be from 1 to {MAX_DIGITS}.");
    }
    Ok(evaluate::answer(&parse::parse(&expression)?, digits)?)
}

/// Converts a number between units of data size, time, length, mass, temperature, speed and more. No currencies.
#[tool(read_only)]
fn convert(
    value: Operand,
    /// The value's unit, such as GB (1000 MB), GiB, km/h or °F
    from: Option<String>,
    /// The unit wanted
    to: String,
) -> Result<String> {
    Ok(units::convert(value, &from.unwrap_or_default(), &to)?)
}

plugin!(add, eval, convert);
