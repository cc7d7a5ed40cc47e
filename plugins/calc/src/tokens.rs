//! Splits an expression into numbers, dates, names and symbols.

use dashu_ratio::RBig;

use crate::dates::{self, Likelihood, Moment, TimeUnit};
use crate::failure::{Outcome, excerpt, invalid};
use crate::literal::{self, COMMA, SEPARATOR};

#[derive(PartialEq)]
pub enum Token {
    Number(RBig),
    Moment(Moment),
    Unit(&'static TimeUnit),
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
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

#[derive(Default)]
pub struct Tokens<'a> {
    /// Each token, with the text from its start onward. The last is `End`.
    pub list: Vec<(Token, &'a str)>,
    /// What was taken as arithmetic, though it could be a date.
    doubts: Vec<(Likelihood, &'a str)>,
}

impl Tokens<'_> {
    pub fn note(&self) -> Option<String> {
        let (_, text) = self.doubts.iter().find(|doubt| doubt.0 == Likelihood::Possible)?;
        Some(format!("`{text}` is taken as arithmetic. For a date, write date(year, month, day)."))
    }
}

pub fn split(text: &str) -> Outcome<Tokens<'_>> {
    let tokens = scan(text, false)?;
    let is_temporal = |(token, _): &(Token, &str)| match token {
        Token::Name(name) => name == "weekday" || name == "date",
        other => matches!(other, Token::Moment(_) | Token::Unit(_)),
    };
    // `2027/3/1` is a date beside another date or a duration.
    match tokens.doubts.len() {
        0 => Ok(tokens),
        1 if !tokens.list.iter().any(is_temporal) => Ok(tokens),
        _ => scan(text, true),
    }
}

fn scan(text: &str, prefers_dates: bool) -> Outcome<Tokens<'_>> {
    let mut tokens = Tokens::default();
    let mut rest = text.trim_start();
    // No date starts inside a doubtful one.
    let mut doubt_end = 0;
    while let Some(first) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let date = (before.len() >= doubt_end).then(|| dates::scan(before, rest)).flatten();
        let takes_unit = match tokens.list.last() {
            Some((Token::Name(name), _)) => name == "in" || name == "to",
            last => matches!(last, Some((Token::Number(_) | Token::Symbol(")"), _))),
        };
        let (token, length) = match (date, time_unit(rest).filter(|_| takes_unit)) {
            (Some(date), _) if prefers_dates || date.likelihood == Likelihood::Certain => {
                (Token::Moment(date.moment?), date.length)
            }
            (Some(date), _) => {
                tokens.doubts.push((date.likelihood, &rest[..date.length]));
                doubt_end = before.len() + date.length;
                number(rest)?
            }
            (_, Some(unit)) => unit,
            _ if first.is_ascii_digit() || first == '.' => number(rest)?,
            _ if SUPERSCRIPTS.contains(first) => superscript(rest)?,
            _ if first.is_alphabetic() => name(rest)?,
            _ => symbol(rest)?,
        };
        refuse_lookalikes(before, rest)?;
        tokens.list.push((token, rest));
        rest = rest[length..].trim_start();
    }
    tokens.list.push((Token::End, ""));
    Ok(tokens)
}

/// These would parse, but not as their writer meant: `15% - 3` and `5!!`.
fn refuse_lookalikes(before: &str, rest: &str) -> Outcome<()> {
    match rest.as_bytes() {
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

fn time_unit(text: &str) -> Option<(Token, usize)> {
    let length = length_while(text, char::is_alphabetic);
    let unit = TimeUnit::find(&text[..length]).filter(|_| !text[length..].starts_with('('))?;
    Some((Token::Unit(unit), length))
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
    // As in `30days` and `1h30min`.
    let digits = length_while(text, |c| c.is_ascii_digit() || c == '.' || c == '_');
    if time_unit(&text[digits..]).is_some() {
        length = digits;
    }
    match literal::unsigned(&text[..length])? {
        Some(number) => Ok((Token::Number(number), length)),
        None if text[..digits].matches('.').count() > 1 => invalid(SEPARATOR),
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

/// A name may have dots, as in `math.pi` and `stdev.p`.
fn name(text: &str) -> Outcome<(Token, usize)> {
    let end =
        length_while(text, |c| c.is_alphabetic() || c.is_ascii_digit() || c == '_' || c == '.');
    let name = text[..end].to_ascii_lowercase();
    dates::refuse_word(text, &name)?;
    let is_operator = name == "mod" && !text[end..].starts_with('(');
    Ok((if is_operator { Token::Symbol("%") } else { Token::Name(name) }, end))
}

fn symbol(text: &str) -> Outcome<(Token, usize)> {
    let mut spellings = SYMBOLS.into_iter().map(|symbol| (symbol, symbol)).chain(SYNONYMS);
    match spellings.find(|(written, _)| text.starts_with(written)) {
        Some((written, "**")) => Ok((Token::Symbol("^"), written.len())),
        Some((written, symbol)) => Ok((Token::Symbol(symbol), written.len())),
        None if text.starts_with(';') => invalid(COMMA),
        None if text.strip_prefix(['\'', '’']).is_some_and(literal::starts_with_group) => {
            invalid(SEPARATOR)
        }
        None => invalid(format!(
            "Unexpected character at {}. Write plain math with no units, currency signs or LaTeX, \
             such as (1 + sqrt(5)) / 2.",
            excerpt(text)
        )),
    }
}
