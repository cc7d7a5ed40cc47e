//! Writes dates, times of day and durations.

use chrono::Datelike;
use dashu_ratio::RBig;

use super::{DAY, Duration, Moment, TimeUnit, UNITS};
use crate::failure::Outcome;
use crate::print;

const NANOSECONDS: u32 = 1_000_000_000;

impl Moment {
    /// Such as `2027-03-01 (Monday)`, `2027-03-01 14:30+02:00 (Monday)` or `01:30 (1 day later)`.
    pub fn print(&self) -> Outcome<String> {
        if !(&self.seconds * RBig::from(NANOSECONDS)).is_int() {
            let rounded = Self { seconds: self.seconds.round().into(), ..*self };
            return Ok(format!("≈ {}\nThe time is rounded to the second.", rounded.print()?));
        }
        let days = RBig::from((&self.seconds / RBig::from(DAY)).floor());
        let time = clock(&self.seconds - &days * RBig::from(DAY));
        if !self.has_date {
            let (way, days) = if days < RBig::ZERO { ("earlier", -days) } else { ("later", days) };
            return Ok(match days.is_zero() {
                true => time,
                false => format!("{time} ({} {way})", UNITS[3].print(&days, 1)),
            });
        }
        let date = self.date()?;
        let mut text = format!("{:04}-{:02}-{:02}", date.year(), date.month(), date.day());
        if self.has_time {
            text += &format!(" {time}");
        }
        if let Some(offset) = self.offset {
            let sign = if offset < 0 { '-' } else { '+' };
            text += &format!("{sign}{}", clock((offset.abs() * 60).into()));
        }
        text += &format!(" ({})", self.weekday()?);
        if self.is_clamped {
            text += "\nA month was too short for that day, so its last day is taken.";
        }
        Ok(text)
    }
}

fn clock(seconds: RBig) -> String {
    let minutes = u32::try_from((&seconds / RBig::from(60)).floor()).unwrap_or_default();
    let seconds = seconds - RBig::from(minutes * 60);
    let text = format!("{:02}:{:02}", minutes / 60, minutes % 60);
    if seconds.is_zero() {
        return text;
    }
    let zero = if seconds < 10.into() { "0" } else { "" };
    format!("{text}:{zero}{}", print::exact(&seconds, 1, ""))
}

impl TimeUnit {
    fn print(&self, count: &RBig, digits: usize) -> String {
        let name = self.names.split(' ').next().unwrap_or_default();
        let plural = if count.is_one() || (-count).is_one() { "" } else { "s" };
        print::exact(count, digits, &format!(" {name}{plural}"))
    }
}

/// Splits a number of months or seconds among `units`. The last takes any fraction.
fn parts(mut rest: RBig, units: &[TimeUnit], digits: usize) -> Vec<String> {
    let mut parts = Vec::new();
    for unit in units {
        let size = RBig::from(unit.months + unit.seconds);
        let count = &rest / &size;
        let count = if Some(unit) == units.last() { count } else { count.trunc().into() };
        rest -= &count * size;
        if !count.is_zero() {
            parts.push(unit.print(&count, digits));
        }
    }
    parts
}

impl Duration {
    /// Such as `56 days` or `8 hours 15 minutes`, unless a unit is asked for.
    pub fn print(&self, unit: Option<&TimeUnit>, digits: usize) -> Outcome<String> {
        match (unit, &self.start) {
            (None, _) => Ok(self.in_parts(&UNITS[..2], digits)),
            (Some(unit), Some(start)) if unit.months > 0 => {
                let units = if unit.months == 1 { &UNITS[1..2] } else { &UNITS[..2] };
                Ok(self.by_calendar(start)?.in_parts(units, digits))
            }
            (Some(unit), _) => Ok(unit.print(&self.ratio(&unit.duration())?, digits)),
        }
    }

    fn in_parts(&self, month_units: &[TimeUnit], digits: usize) -> String {
        let second_units = if self.has_time { &UNITS[3..] } else { &UNITS[3..4] };
        let months = parts(self.months.clone(), month_units, digits);
        let parts = [months, parts(self.seconds.clone(), second_units, digits)].concat();
        match &parts[..] {
            [] => if self.has_time { "0 seconds" } else { "0 days" }.to_owned(),
            [only] => only.clone(),
            // One sign stands for all the parts, as it does in an expression.
            _ if self.sign().is_ok() => parts.join(" ").replace(" -", " "),
            _ => parts.join(" + ").replace("+ -", "- "),
        }
    }

    /// As whole months from the earlier end, and what is left.
    fn by_calendar(&self, start: &Moment) -> Outcome<Self> {
        let end = Moment { seconds: &start.seconds + &self.seconds, ..*start };
        if end.seconds < start.seconds {
            let minus = -RBig::ONE;
            return self.times(&minus)?.by_calendar(&end)?.times(&minus);
        }
        let (first, last) = (start.date()?, end.date()?);
        let mut months =
            (last.year() - first.year()) * 12 + last.month() as i32 - first.month() as i32;
        if start.plus_months(months)?.seconds > end.seconds {
            months -= 1;
        }
        let seconds = end.seconds - start.plus_months(months)?.seconds;
        Ok(Self { months: months.into(), seconds, has_time: self.has_time, start: None })
    }
}
