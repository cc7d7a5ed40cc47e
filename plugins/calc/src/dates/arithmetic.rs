//! What operators and functions do with dates, times of day and durations.

use std::cmp::Ordering;

use dashu_ratio::RBig;

use super::spelling::ARITHMETIC;
use super::{DAY, Duration, Moment, out_of_range};
use crate::failure::{Outcome, invalid};
use crate::quantity::Quantity::{self, Duration as Span, Moment as Point, Number};
use crate::value::Value::{self, Exact};
use crate::value::bits;

const MAX_BITS: usize = 256;

pub const MONTHS_VARY: &str = "Months and years vary in length, so they can't be measured in days \
                               here. Add them to a date, or use the convert tool for an average.";

pub fn apply(name: &str, arguments: &[Quantity]) -> Outcome<Quantity> {
    let minus = -RBig::ONE;
    Ok(match (name, arguments) {
        ("+", [Point(moment), Span(duration)] | [Span(duration), Point(moment)]) => {
            Point(moment.plus(duration)?)
        }
        ("-", [Point(moment), Span(duration)]) => Point(moment.plus(&duration.times(&minus)?)?),
        ("-", [Point(end), Point(start)]) if end.has_date == start.has_date => {
            Span(end.since(start)?)
        }
        ("+", [Span(a), Span(b)]) => Span(a.plus(b)?),
        ("-", [Span(a), Span(b)]) => Span(a.plus(&b.times(&minus)?)?),
        ("*", [Span(duration), Number(factor)] | [Number(factor), Span(duration)]) => {
            Span(duration.times(exact(factor)?)?)
        }
        ("/", [Span(duration), Number(divisor)]) => {
            Span(duration.times(&divide(&RBig::ONE, exact(divisor)?)?)?)
        }
        ("/", [Span(a), Span(b)]) => Number(Exact(a.ratio(b)?)),
        ("//", [Span(a), Span(b)]) => Number(a.ratio(b)?.floor().into()),
        ("%", [Span(a), Span(b)]) => Span(a.plus(&b.times(&(-a.ratio(b)?.floor()).into())?)?),
        ("abs", [Span(duration)]) if duration.sign()?.is_ge() => Span(duration.clone()),
        ("neg" | "abs", [Span(duration)]) => Span(duration.times(&minus)?),
        ("date", [Point(moment)]) if moment.has_date => Point(moment.clone()),
        ("weekday", [Point(moment)]) if moment.has_date => Quantity::Weekday(moment.weekday()?),
        ("sum" | "max" | "min", [first, rest @ ..]) => {
            rest.iter().try_fold(first.clone(), |result, next| match name {
                "sum" => apply("+", &[result, next.clone()]),
                _ if compare(next, &result)?.is_gt() == (name == "max") => Ok(next.clone()),
                _ => Ok(result),
            })?
        }
        ("mean", _) => {
            let count = Number(Exact(arguments.len().into()));
            apply("/", &[apply("sum", arguments)?, count])?
        }
        _ => return mismatch(name, arguments),
    })
}

fn mismatch<T>(name: &str, arguments: &[Quantity]) -> Outcome<T> {
    let kinds: Vec<_> = arguments.iter().take(2).map(Quantity::kind).collect();
    let has_moment = arguments.iter().any(|argument| matches!(argument, Point(_)));
    let advice = if has_moment {
        format!(
            "Subtract two dates or two times, or add a duration with its unit, such as 30 days or \
             1 hour 30 minutes. {ARITHMETIC}"
        )
    } else {
        "Give each number its unit, as in 0.5 days, or divide a duration by `1 day` to get a number."
            .to_owned()
    };
    invalid(format!("`{name}` can't take {}. {advice}", kinds.join(" and ")))
}

pub fn compare(a: &Quantity, b: &Quantity) -> Outcome<Ordering> {
    match (a, b) {
        (Point(a), Point(b)) if a.has_date == b.has_date => a.since(b)?.sign(),
        (Span(a), Span(b)) => a.plus(&b.times(&-RBig::ONE)?)?.sign(),
        _ => invalid(format!("Can't compare {} with {}.", a.kind(), b.kind())),
    }
}

/// The date with this year, month and day.
pub fn from_numbers(arguments: &[Value]) -> Outcome<Quantity> {
    let field = |at: usize| u32::try_from(arguments.get(at)?.integer()?).ok();
    let date = || Moment::on(field(0).filter(|year| *year > 99)?, field(1)?, field(2)?);
    match date().filter(|_| arguments.len() == 3) {
        Some(date) => Ok(Point(date)),
        None => invalid("Expected a day in the calendar, such as 2027-03-01 or date(2027, 3, 1)."),
    }
}

fn exact(value: &Value) -> Outcome<&RBig> {
    match value {
        Exact(number) => Ok(number),
        Value::Within(_) => {
            invalid("A duration needs an exact number. Use round(x, places) first.")
        }
    }
}

fn divide(a: &RBig, b: &RBig) -> Outcome<RBig> {
    if b.is_zero() { invalid("Division by zero.") } else { Ok(a / b) }
}

fn bounded(number: RBig) -> Outcome<RBig> {
    if bits(&number) > MAX_BITS {
        return invalid("A duration has too many digits: the size limit is about 70.");
    }
    Ok(number)
}

impl Moment {
    /// Adds the months first and then the rest, as `dateutil` and SQL do.
    fn plus(&self, duration: &Duration) -> Outcome<Self> {
        let mut moment = match i32::try_from(duration.months.numerator()) {
            Ok(0) => self.clone(),
            _ if !self.has_date || !duration.months.is_int() => return invalid(MONTHS_VARY),
            Ok(months) => self.plus_months(months)?,
            Err(_) => return out_of_range(),
        };
        moment.seconds = bounded(moment.seconds + &duration.seconds)?;
        moment.has_time |= duration.has_time || !(&duration.seconds / RBig::from(DAY)).is_int();
        Ok(moment)
    }

    fn since(&self, start: &Self) -> Outcome<Duration> {
        if self.offset.is_some() != start.offset.is_some() {
            return invalid(
                "Only one of the two dates has a time zone. Give both one, or neither.",
            );
        }
        let shift = (start.offset.unwrap_or(0) - self.offset.unwrap_or(0)) * 60;
        Ok(Duration {
            months: RBig::ZERO,
            seconds: &self.seconds - &start.seconds + RBig::from(shift),
            has_time: self.has_time || start.has_time,
            start: start.has_date.then(|| start.clone()),
        })
    }
}

impl Duration {
    fn plus(&self, other: &Self) -> Outcome<Self> {
        Ok(Self {
            months: bounded(&self.months + &other.months)?,
            seconds: bounded(&self.seconds + &other.seconds)?,
            has_time: self.has_time || other.has_time,
            start: None,
        })
    }

    pub(super) fn times(&self, factor: &RBig) -> Outcome<Self> {
        // The same stretch of the calendar, from its other end.
        let start = self.start.as_ref().filter(|_| *factor == -RBig::ONE);
        Ok(Self {
            months: bounded(&self.months * factor)?,
            seconds: bounded(&self.seconds * factor)?,
            has_time: self.has_time,
            start: start.map(|start| start.plus(self)).transpose()?,
        })
    }

    pub(super) fn ratio(&self, other: &Self) -> Outcome<RBig> {
        if self.months.is_zero() && other.months.is_zero() {
            divide(&self.seconds, &other.seconds)
        } else if self.seconds.is_zero() && other.seconds.is_zero() {
            divide(&self.months, &other.months)
        } else if self.start.is_some() {
            invalid(
                "Months vary in length. For the calendar's count, write (a - b) in years, or in months.",
            )
        } else {
            invalid(MONTHS_VARY)
        }
    }

    pub(super) fn sign(&self) -> Outcome<Ordering> {
        match (self.months.cmp(&RBig::ZERO), self.seconds.cmp(&RBig::ZERO)) {
            (months, seconds) if months.is_ne() && months == seconds.reverse() => {
                invalid(MONTHS_VARY)
            }
            (months, seconds) => Ok(months.then(seconds)),
        }
    }
}
