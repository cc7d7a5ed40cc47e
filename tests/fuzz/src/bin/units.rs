//! calc's numbers and units, as `NUMBER,FROM,TO`: numbers agree with Rust's own parser and read
//! back as themselves, and an exact conversion can be undone.

#![no_main]
#![allow(dead_code, reason = "a target uses a part of each module")]

#[path = "../../../../plugins/calc/src"]
mod calc {
    pub mod failure;
    pub mod interval;
    pub mod literal;
    pub mod print;
    pub mod units;
    pub mod value;
}

use calc::*;
use dashu_ratio::RBig;

const DEFAULT_DIGITS: usize = 15;

fn operand(text: &str) -> literal::Operand {
    serde_json::from_value(text.into()).unwrap()
}

fn read(text: &str) -> Option<RBig> {
    operand(text).read("value").ok()
}

/// The value that a reply starts with, unless it is rounded.
fn exact(reply: &str) -> Option<RBig> {
    let number = reply.split(' ').next().unwrap();
    number.parse().ok().filter(|_| number.contains('/')).or_else(|| read(number))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut fields = text.split(',');
    let [number, from, to] = std::array::from_fn(|_| fields.next().unwrap_or("m"));
    let value = read(number);
    if let Some(value) = &value {
        if let Ok(float) = number.parse::<f64>() {
            assert_eq!(value.to_f64().value(), float);
        }
        let printed = print::exact(value, DEFAULT_DIGITS, "");
        assert!(printed.starts_with('≈') || exact(&printed).as_ref() == Some(value), "{printed}");
    }
    let Ok(there) = units::convert(operand(number), from, to) else { return };
    assert!(there.len() < 21_500);
    let converted = there.split(' ').next().unwrap();
    let (Some(value), Some(_)) = (value, read(converted)) else { return };
    let back =
        units::convert(operand(converted), to, from).unwrap_or_else(|error| panic!("{error}"));
    assert!(exact(&back).is_none_or(|back| back == value), "{there}, and back {back}");
});
