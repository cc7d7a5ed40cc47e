//! Reads one written number, exactly.

use std::borrow::Cow;

use dashu_int::UBig;
use dashu_ratio::RBig;
use toolcrib_sdk::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use toolcrib_sdk::serde::Deserialize;
use toolcrib_sdk::serde_json::Value;

use crate::failure::{Outcome, excerpt, invalid};

const MAX_CHARACTERS: usize = 20_000;
const MAX_EXPONENT: usize = 50_000;

pub const COMMA: &str = "A comma only separates a function's arguments. Write a decimal point as \
                         in 1.5, and thousands without a separator, as in 1500.";

pub const SEPARATOR: &str = "Write a number with no thousands separator, as in 1250000.5.";

/// An argument that is a JSON number, or a string that holds a number of any length.
#[derive(Deserialize)]
#[serde(crate = "toolcrib_sdk::serde", transparent)]
pub struct Operand(Value);

impl JsonSchema for Operand {
    fn schema_name() -> Cow<'static, str> {
        "Operand".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"] })
    }
}

impl Operand {
    pub fn text(&self) -> Option<&str> {
        self.0.as_str()
    }

    pub fn read(self, name: &str) -> Outcome<RBig> {
        if let Some(integer) = self.0.as_i64() {
            return Ok(integer.into());
        }
        let text = match self.0 {
            Value::String(text) => plain(&text)?,
            // A float prints as the shortest decimal that reads back as it: what the caller wrote.
            other => other.to_string(),
        };
        let text = text.trim();
        match unsigned(text.strip_prefix(['+', '-']).unwrap_or(text))? {
            Some(number) => Ok(if text.starts_with('-') { -number } else { number }),
            None if text.contains(',') => invalid(format!("`{name}` holds a comma. {COMMA}")),
            None => invalid(format!(
                "`{name}` must be one number, such as 12, -0.5 or 1e30, not {}. The eval tool \
                 takes expressions.",
                excerpt(text)
            )),
        }
    }
}

/// Turns full-width and typographic signs into ASCII. NFKC would also turn 2² into 22.
pub fn plain(text: &str) -> Outcome<String> {
    if text.chars().count() > MAX_CHARACTERS {
        return invalid(format!(
            "The input is too long: the limit is {MAX_CHARACTERS} characters."
        ));
    }
    let ascii = |character| match character {
        '！'..='～' => char::from((character as u32 - '！' as u32) as u8 + b'!'),
        '−' | '–' | '\u{2010}' | '\u{2011}' => '-',
        '×' | '·' | '⋅' | '∗' => '*',
        '÷' | '∕' => '/',
        other => other,
    };
    Ok(text.chars().map(ascii).collect())
}

/// Reads a number as Python writes it, with no sign. `None` if the text is something else.
pub fn unsigned(text: &str) -> Outcome<Option<RBig>> {
    let text = text.replace('_', "").to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return Ok(whole(digits, radix).map(RBig::from));
        }
    }
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let size = whole(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10);
    let (Some(digits), Some(size)) = (whole(&[integer, fraction].concat(), 10), size) else {
        return Ok(None);
    };
    let Ok(size @ ..=MAX_EXPONENT) = usize::try_from(size) else {
        return invalid(format!(
            "The exponent in {} is too large: the size limit is {MAX_EXPONENT}. In eval, 10^n goes \
             further.",
            excerpt(&text)
        ));
    };
    let exponent = if exponent.starts_with('-') { -(size as isize) } else { size as isize };
    Ok(Some(RBig::from(digits) * power_of_ten(exponent - fraction.len() as isize)))
}

/// Whether exactly three digits come first, as they do after a thousands separator.
pub fn starts_with_group(text: &str) -> bool {
    text.bytes().take_while(u8::is_ascii_digit).count() == 3
}

fn whole(digits: &str, radix: u32) -> Option<UBig> {
    UBig::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

pub fn power_of_ten(exponent: isize) -> RBig {
    RBig::from(10).pow(exponent)
}
