//! Splits an expression into numbers, names and symbols.

use dashu_ratio::RBig;

use crate::failure::{Outcome, excerpt, invalid};
use crate::literal::{self, COMMA};

#[derive(PartialEq)]
pub enum Token {
    Number(RBig),
    Name(String),
    Symbol(&'static str),
    Superscript(RBig),
    End,
}

pub const PERCENT: &str =
    "% is the remainder, as in 7 % 3 or 7 % -3. Write a percentage as 15/100.";

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 28] = [
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "^", "&", "|", "~",
    "<", ">", "!", "(", ")", "[", "]", ",", "√", "°", "=",
];
const SYNONYMS: [(&str, &str); 3] = [("≤", "<="), ("≥", ">="), ("≠", "!=")];
const MODULES: [&str; 4] = ["math.", "np.", "numpy.", "statistics."];
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

/// Each token, with the text from its start onward. The last is `End`.
pub fn split(text: &str) -> Outcome<Vec<(Token, &str)>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '0'..='9' | '.' => number(rest)?,
            _ if SUPERSCRIPTS.contains(first) => superscript(rest)?,
            _ if first.is_alphabetic() => name(rest),
            _ => symbol(rest)?,
        };
        refuse_lookalikes(&text[..text.len() - rest.len()], rest)?;
        tokens.push((token, rest));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, ""));
    Ok(tokens)
}

/// These would parse, but not as their writer meant: `max(1,000, 2)`, `15% - 3` and `5!!`.
fn refuse_lookalikes(before: &str, rest: &str) -> Outcome<()> {
    let follows_digit = before.ends_with(|c: char| c.is_ascii_digit());
    match rest.as_bytes() {
        [b',', b'0', b'0'..=b'9', ..] if follows_digit => invalid(COMMA),
        [b'%', b' ', b'-', next, ..] if before.ends_with(' ') && *next != b' ' => Ok(()),
        [b'%', after @ ..] if matches!(after.trim_ascii_start(), [b'+' | b'-', ..]) => {
            invalid(PERCENT)
        }
        [b'!', b'!', ..] => {
            invalid("There is no double factorial. For two factorials, write (3!)!.")
        }
        _ => Ok(()),
    }
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|character| !belongs(character)).unwrap_or(text.len())
}

fn number(text: &str) -> Outcome<(Token, usize)> {
    let run = |text| length_while(text, |c| c.is_ascii_alphanumeric() || c == '.' || c == '_');
    let mut length = run(text);
    let (start, rest) = text.split_at(length);
    if start.ends_with(['e', 'E']) && !start.contains(['x', 'X']) && rest.starts_with(['+', '-']) {
        length += 1 + run(&rest[1..]);
    }
    match literal::unsigned(&text[..length])? {
        Some(number) => Ok((Token::Number(number), length)),
        None => invalid(format!(
            "{} is not a number. Write numbers as 12, 0.5 or 1e30, and every product with *, as \
             in 2*pi.",
            excerpt(&text[..length])
        )),
    }
}

fn superscript(text: &str) -> Outcome<(Token, usize)> {
    let length = length_while(text, |c| SUPERSCRIPTS.contains(c));
    let ascii = |c| SUPERSCRIPTS.chars().zip("0123456789-".chars()).find(|pair| pair.0 == c);
    let digits: String = text[..length].chars().filter_map(ascii).map(|pair| pair.1).collect();
    match digits.parse::<i64>() {
        Ok(exponent) => Ok((Token::Superscript(exponent.into()), length)),
        Err(_) => invalid("Write this power with ^, as in 2^-3."),
    }
}

fn name(text: &str) -> (Token, usize) {
    let starts = |module: &&str| {
        text.get(..module.len()).is_some_and(|start| start.eq_ignore_ascii_case(module))
    };
    let start = MODULES.into_iter().find(starts).map_or(0, str::len);
    let end = start
        + length_while(&text[start..], |c| c.is_alphabetic() || c.is_ascii_digit() || c == '_');
    let name = text[start..end].to_ascii_lowercase();
    (
        if name == "mod" && !text[end..].starts_with('(') {
            Token::Symbol("%")
        } else {
            Token::Name(name)
        },
        end,
    )
}

fn symbol(text: &str) -> Outcome<(Token, usize)> {
    let mut spellings = SYMBOLS.into_iter().map(|symbol| (symbol, symbol)).chain(SYNONYMS);
    match spellings.find(|(written, _)| text.starts_with(written)) {
        Some((written, "**")) => Ok((Token::Symbol("^"), written.len())),
        Some((written, symbol)) => Ok((Token::Symbol(symbol), written.len())),
        None => invalid(format!(
            "Unexpected character at {}. Write plain math with no units, currency signs or LaTeX, \
             such as (1 + sqrt(5)) / 2.",
            excerpt(text)
        )),
    }
}
