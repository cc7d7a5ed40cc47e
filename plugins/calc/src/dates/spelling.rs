//! Finds a date as people write it, and tells it from a subtraction or a division.

use std::ops::RangeInclusive;

use super::cursor::{Cursor, Field};
use super::{Moment, WEEKDAYS, clock};
use crate::failure::{Outcome, excerpt, invalid};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// Outside these years, digits such as `1024/8/2` are more likely arithmetic.
const USUAL_YEARS: RangeInclusive<u32> = 1700..=2199;

/// Whether a text is a date. Unless that is certain, the rest of the expression decides.
#[derive(Clone, Copy, PartialEq)]
pub enum Likelihood {
    Certain,
    /// As `2048/8/2`.
    Possible,
    /// As `20270301` or `10/5/20`.
    Remote,
}

pub struct Found {
    pub moment: Outcome<Moment>,
    pub likelihood: Likelihood,
    pub length: usize,
}

/// Year, month and day, or what is wrong with them.
type Fields = Result<[u32; 3], String>;

/// The date or time of day that `text` starts with. `before` is what precedes it.
pub fn scan(before: &str, text: &str) -> Option<Found> {
    let mut cursor = Cursor(text);
    let quote = cursor.mark("\"'");
    let (moment, likelihood) = match clock::time(&mut cursor) {
        Some(seconds) => {
            let moment = |seconds| Moment { seconds, has_time: true, ..Moment::default() };
            (seconds.map(moment), Likelihood::Certain)
        }
        None => date_and_time(before, &mut cursor)?,
    };
    if quote.is_some() && cursor.mark("\"'") != quote {
        return None;
    }
    let likelihood = if quote.is_some() { Likelihood::Certain } else { likelihood };
    Some(Found { moment, likelihood, length: text.len() - cursor.0.len() })
}

fn date_and_time(before: &str, cursor: &mut Cursor) -> Option<(Outcome<Moment>, Likelihood)> {
    let text = cursor.0;
    let weekday = cursor.attempt(|cursor| {
        let weekday = cursor.name(&WEEKDAYS)?;
        gap(cursor);
        Some(weekday)
    });
    let readers: [fn(&mut Cursor) -> Option<Fields>; 3] = [with_month_name, east_asian, spaced];
    let (fields, likelihood) = match readers.into_iter().find_map(|read| cursor.attempt(read)) {
        Some(fields) => (fields, Likelihood::Certain),
        None => numeric(before, cursor)?,
    };
    let written = excerpt(&text[..text.len() - cursor.0.len()]);
    let time = cursor.attempt(|cursor| {
        cursor.mark(",");
        cursor.spaces().word(&["T", "at"]);
        clock::time(cursor.spaces())
    });
    let offset = time.as_ref().and_then(|_| clock::offset(cursor));
    // A reply ends with the weekday in brackets, and may be pasted back.
    let weekday = weekday.or_else(|| {
        cursor.attempt(|cursor| {
            cursor.spaces().mark("(")?;
            cursor.name(&WEEKDAYS).filter(|_| cursor.mark(")").is_some())
        })
    });
    let is_certain = time.is_some() || weekday.is_some();
    let moment = (|| {
        let [year, month, day] = fields.or_else(|fault| invalid(format!("{written} {fault}")))?;
        let Some(mut moment) = Moment::on(year, month, day) else {
            return invalid(format!("{written} is not a day in the calendar. {ARITHMETIC}"));
        };
        let actual = moment.weekday()?;
        if let Some(weekday) = weekday.filter(|&weekday| WEEKDAYS[weekday] != actual) {
            return invalid(format!("{written} is a {actual}, not a {}.", WEEKDAYS[weekday]));
        }
        (moment.has_time, moment.offset) = (time.is_some(), offset);
        moment.seconds += time.transpose()?.unwrap_or_default();
        Ok(moment)
    })();
    Some((moment, if is_certain { Likelihood::Certain } else { likelihood }))
}

pub const ARITHMETIC: &str =
    "To subtract or divide numbers, put spaces around - and /, and drop leading zeros.";

fn incomplete() -> String {
    format!(
        "looks like a date, which needs a day, a month and a year of four digits, as in \
         2027-03-01. {ARITHMETIC}"
    )
}

/// Refuses a word that belongs to a date, but isn't part of a whole one.
pub fn refuse_word(text: &str, word: &str) -> Outcome<()> {
    if ["today", "now", "tomorrow", "yesterday"].contains(&word) {
        return invalid(format!(
            "The calculator doesn't know your time zone, so it has no `{word}`. Write the date, as \
             in 2027-03-01."
        ));
    }
    let mut cursor = Cursor(text);
    if cursor.name(&MONTHS).is_some() && !cursor.0.starts_with('(') {
        return invalid(format!("{} {}", excerpt(text), incomplete()));
    }
    Ok(())
}

/// What parts the fields of a date that has words in it.
fn gap(cursor: &mut Cursor) {
    cursor.mark(".");
    cursor.mark(",-/");
    cursor.spaces();
}

/// `March 1, 2027`, `1st of March 2027`, `01-Mar-2027` or `2027-Mar-01`.
fn with_month_name(cursor: &mut Cursor) -> Option<Fields> {
    let number = |cursor: &mut Cursor| {
        let field = cursor.field()?;
        cursor.word(&["st", "nd", "rd", "th"]);
        Some(field)
    };
    let first = number(cursor);
    if first.is_some() {
        gap(cursor);
        cursor.word(&["of"]);
    }
    let month = cursor.spaces().name(&MONTHS)? as u32 + 1;
    gap(cursor);
    let first = first.or_else(|| number(cursor).inspect(|_| gap(cursor)))?;
    let last = number(cursor)?;
    Some(match (first.width, last.width) {
        (1 | 2, 4) => Ok([last.value, month, first.value]),
        (4, 1 | 2) => Ok([first.value, month, last.value]),
        _ => Err(incomplete()),
    })
}

/// `2027年3月1日` or `2027년 3월 1일`.
fn east_asian(cursor: &mut Cursor) -> Option<Fields> {
    let mut field = |marks| cursor.spaces().field().filter(|_| cursor.mark(marks).is_some());
    let (year, month, day) = (field("年년")?, field("月월")?, field("日号일")?);
    Some(if year.width == 4 { Ok([year.value, month.value, day.value]) } else { Err(incomplete()) })
}

/// `2027 - 03 - 01`, which only its leading zeros tell from arithmetic.
fn spaced(cursor: &mut Cursor) -> Option<Fields> {
    let first = cursor.field()?;
    let separator = cursor.0.get(..3).filter(|mark| [" - ", " / "].contains(mark))?;
    let mut next = || {
        cursor.0 = cursor.0.strip_prefix(separator)?;
        cursor.field()
    };
    let fields = [first, next()?, next()?];
    let is_date = fields.iter().any(|field| field.is_padded()) && !cursor.continues_with("-/.");
    Some(three_fields(fields, separator.trim()).filter(|_| is_date)?.0)
}

/// `2027-03-01`, `25/12/2027`, `12/25/2027`, `25.12.2027` or `20270301`.
fn numeric(before: &str, cursor: &mut Cursor) -> Option<(Fields, Likelihood)> {
    let first = cursor.field()?;
    let mut fields = vec![first];
    let separator = cursor.0.get(..1).filter(|mark| "-/.".contains(mark)).unwrap_or_default();
    while first.width <= 4 && fields.len() < 3 && cursor.continues_with(separator) {
        cursor.mark(separator);
        fields.push(cursor.field()?);
    }
    // The digits go on as another kind of number, such as 0.5, 1e3 or 0xff.
    if cursor.0.starts_with(|c| "._eExXoObB".contains(c)) {
        return None;
    }
    // Neither a leading zero nor a second decimal point occurs in arithmetic.
    let is_dotted = separator == ".";
    let is_certain = is_dotted || fields.iter().any(|field| field.is_padded());
    let is_factor = before.trim_end().ends_with(['*', '/', '^', '%'])
        || cursor.0.trim_start().starts_with(['*', '/', '^', '%']);
    let (fields, likelihood) = match fields[..] {
        [Field { value, width: 8 }] => {
            let [year, month, day] = [value / 10_000, value / 100 % 100, value % 100];
            let is_date = USUAL_YEARS.contains(&year) && Moment::on(year, month, day).is_some();
            (Ok([year, month, day]), is_date.then_some(Likelihood::Remote))
        }
        [a, b] if !is_dotted && matches!((a.width, b.width), (1 | 2 | 4, 2) | (2, 1 | 4)) => {
            // A month, as in `2027-12 - 2027-10`.
            let is_month =
                separator == "-" && USUAL_YEARS.contains(&a.value) && (1..=12).contains(&b.value);
            (Err(incomplete()), is_month.then_some(Likelihood::Remote))
        }
        [a, b, c] => three_fields([a, b, c], separator)?,
        _ => return None,
    };
    let likelihood = likelihood.filter(|_| !is_factor);
    Some((fields, if is_certain { Likelihood::Certain } else { likelihood? }))
}

/// The likelihood is for digits that could be arithmetic too.
fn three_fields([a, b, c]: [Field; 3], separator: &str) -> Option<(Fields, Option<Likelihood>)> {
    let fit = |x: Field, y: Field| {
        let (least, most) = (x.value.min(y.value), x.value.max(y.value));
        (1..=12).contains(&least) && most <= 31
    };
    Some(match [a.width, b.width, c.width] {
        [4, 1 | 2, 1 | 2] => {
            let is_iso = separator == "-" && b.width == 2 && c.width == 2;
            let likelihood = match (is_iso, USUAL_YEARS.contains(&a.value), fit(b, c)) {
                (true, true, true) => Some(Likelihood::Certain),
                (true, false, true) | (false, true, true) if b.value <= 12 => {
                    Some(Likelihood::Possible)
                }
                // A mistyped date, such as 2027-12-32.
                (true, true, false) if b.value.max(c.value) < 40 => Some(Likelihood::Possible),
                _ => None,
            };
            (Ok([a.value, b.value, c.value]), likelihood)
        }
        [1 | 2, 1 | 2, 4] => {
            let is_date = fit(a, b) && USUAL_YEARS.contains(&c.value);
            (year_last(a.value, b.value, c.value), is_date.then_some(Likelihood::Certain))
        }
        [1 | 2, 1 | 2, 2] => (Err(incomplete()), fit(a, b).then_some(Likelihood::Remote)),
        _ => return None,
    })
}

fn year_last(a: u32, b: u32, year: u32) -> Fields {
    match (a, b) {
        (1..=12, 1..=12) if a != b => Err(format!(
            "is ambiguous: the day or the month could come first. Write {year}-{a:02}-{b:02} for \
             {} {b}, or {year}-{b:02}-{a:02} for {} {a}. {ARITHMETIC}",
            MONTHS[a as usize - 1],
            MONTHS[b as usize - 1]
        )),
        _ => Ok([year, a.min(b), a.max(b)]),
    }
}
