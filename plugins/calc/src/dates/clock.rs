//! Reads a time of day, and an offset from UTC.

use dashu_ratio::RBig;

use super::DAY;
use super::cursor::Cursor;
use crate::failure::{Outcome, invalid};
use crate::literal::power_of_ten;

/// The seconds from midnight in `14:30`, `14:30:15.5`, `2:30 PM` or `9am`.
pub fn time(cursor: &mut Cursor) -> Option<Outcome<RBig>> {
    cursor.attempt(|cursor| {
        let hour = cursor.field().filter(|hour| hour.width <= 2)?.value;
        let minute = sixtieths(cursor);
        let second = sixtieths(cursor);
        let fraction = second.and_then(|_| fraction(cursor)).unwrap_or_default();
        let half = cursor.attempt(half_of_day);
        if minute.is_none() && half.is_none() {
            return None;
        }
        let (minute, second) = (minute.unwrap_or(0), second.unwrap_or(0));
        let hours = half.map_or(hour, |half| hour % 12 + 12 * half);
        let seconds = RBig::from(hours * 3600 + minute * 60 + second) + fraction;
        let fits_half = half.is_none() || (1..=12).contains(&hour);
        Some(if fits_half && minute < 60 && second < 60 && seconds <= DAY.into() {
            Ok(seconds)
        } else {
            invalid(
                "There is no such time of day. Write one as 14:30 or 2:30 PM, and a duration as \
                 36 hours 30 minutes.",
            )
        })
    })
}

fn sixtieths(cursor: &mut Cursor) -> Option<u32> {
    cursor.attempt(|cursor| {
        cursor.mark(":")?;
        Some(cursor.field().filter(|field| field.width == 2)?.value)
    })
}

fn fraction(cursor: &mut Cursor) -> Option<RBig> {
    cursor.attempt(|cursor| {
        cursor.mark(".")?;
        let digits = cursor.field().filter(|digits| digits.width <= 9)?;
        Some(RBig::from(digits.value) * power_of_ten(-(digits.width as isize)))
    })
}

/// 0 for `am` or `a.m.`, and 1 for `pm`.
fn half_of_day(cursor: &mut Cursor) -> Option<u32> {
    let half = "pP".contains(cursor.spaces().mark("aApP")?);
    cursor.mark(".");
    cursor.word(&["m"])?;
    cursor.mark(".");
    Some(half.into())
}

/// The minutes ahead of UTC in `Z`, `UTC`, `+02:00`, `-0500` or `GMT+2`.
pub fn offset(cursor: &mut Cursor) -> Option<i32> {
    let is_named = cursor.attempt(|cursor| cursor.spaces().word(&["Z", "UTC", "GMT"])).is_some();
    let shift = cursor.attempt(|cursor| {
        let sign = if cursor.spaces().mark("+-")? == '-' { -1 } else { 1 };
        let first = cursor.field()?;
        let (hours, minutes) = match (first.width, sixtieths(cursor)) {
            (1 | 2, Some(minutes)) => (first.value, minutes),
            // This sign is an operator, and a second date follows it.
            _ if cursor.continues_with("-/.") => return None,
            (4, None) => (first.value / 100, first.value % 100),
            (2, None) => (first.value, 0),
            (1, None) if is_named => (first.value, 0),
            _ => return None,
        };
        // In `+10 days` too, the sign is an operator.
        let mut ahead = *cursor;
        let is_last = ahead.spaces().word(&["in", "to"]).is_some()
            || !ahead.0.starts_with(|c: char| c.is_alphabetic() || "*/".contains(c));
        (is_last && hours <= 14 && minutes < 60).then_some(sign * (hours * 60 + minutes) as i32)
    });
    shift.or(is_named.then_some(0))
}
