//! calc's `eval`: an answer reads back as itself, and more digits never contradict fewer.

#![no_main]
#![allow(dead_code, reason = "a target uses a part of each module")]

#[path = "../../../../plugins/calc/src"]
mod calc {
    pub mod commas;
    pub mod dates;
    pub mod evaluate;
    pub mod failure;
    pub mod functions;
    pub mod integers;
    pub mod interval;
    pub mod literal;
    pub mod parse;
    pub mod powers;
    pub mod print;
    pub mod quantity;
    pub mod statistics;
    pub mod tokens;
    pub mod trigonometry;
    pub mod value;
}

use calc::*;

fn eval(expression: &str, digits: usize) -> Result<String, String> {
    let answer = parse::parse(expression).and_then(|program| evaluate::answer(&program, digits));
    answer.map_err(|failure| failure.to_string())
}

/// The digits of `≈ 1.50e3 (approximate…)` with their sign, and the power of ten of the last.
fn rounded(answer: &str) -> Option<(i128, i64)> {
    let number = answer.split_once("≈ ")?.1.split(' ').next().filter(|number| *number != "0")?;
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
    Some((mantissa.replace('.', "").parse().unwrap(), exponent.parse::<i64>().unwrap() - places))
}

libfuzzer_sys::fuzz_target!(|expression: &str| {
    let reply = match eval(expression, 6) {
        Ok(reply) => reply,
        Err(message) => return assert!(message.len() < 1000, "{message}"),
    };
    assert!(reply.len() < 21_500);
    let answer = reply.lines().next().unwrap();
    // A list isn't an expression, and a duration may come back in other units.
    let units = [" year", " month", " week", " day", " hour", " minute", " second"];
    if answer.starts_with('[')
        || units.iter().any(|unit| answer.contains(unit))
        || reply.contains("to the second")
    {
        return;
    }
    if answer.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        let exact = answer.split(" ≈").next().unwrap();
        assert_eq!(eval(exact, 6).as_deref(), Ok(answer));
    }
    if let Some((coarse, coarse_place)) = rounded(answer) {
        let finer = eval(expression, 25).unwrap();
        let Some((fine, fine_place)) = rounded(&finer) else { panic!("{answer}, but {finer}") };
        let unit = 10i128.pow((coarse_place - fine_place).try_into().unwrap());
        assert!((coarse * unit - fine).abs() * 2 <= unit, "{answer}, but {finer}");
    }
});
