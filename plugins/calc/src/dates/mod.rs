//! Dates, times of day and durations, in the Gregorian calendar.

mod arithmetic;
mod clock;
mod cursor;
mod print;
mod spelling;

use chrono::{Datelike, Months, NaiveDate};
use dashu_ratio::RBig;

use crate::failure::{Outcome, invalid};

pub use arithmetic::{apply, compare, from_numbers};
pub use spelling::{Likelihood, refuse_word, scan};

const DAY: i32 = 86_400;
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// A date, a time of day, or both.
#[derive(Clone, Default, PartialEq)]
pub struct Moment {
    /// On its own clock, from the start of the day before 0001-01-01, or else from midnight.
    seconds: RBig,
    pub has_date: bool,
    has_time: bool,
    /// How many minutes its clock is ahead of UTC.
    offset: Option<i32>,
    /// Whether adding months led to a day that the month lacks.
    is_clamped: bool,
}

/// Months are kept apart from seconds, because their length varies.
#[derive(Clone, Default)]
pub struct Duration {
    months: RBig,
    seconds: RBig,
    /// Whether to write it in hours and minutes rather than in days alone.
    has_time: bool,
    /// Where it starts, if it is the difference of two dates.
    start: Option<Moment>,
}

#[derive(PartialEq)]
pub struct TimeUnit {
    /// Separated by spaces, with the singular first.
    names: &'static str,
    months: i32,
    seconds: i32,
}

/// From the longest to the shortest. `m` could be minutes or months, so it is neither.
static UNITS: [TimeUnit; 7] = [
    TimeUnit { names: "year years yr yrs", months: 12, seconds: 0 },
    TimeUnit { names: "month months mo", months: 1, seconds: 0 },
    TimeUnit { names: "week weeks wk wks", months: 0, seconds: 7 * DAY },
    TimeUnit { names: "day days d", months: 0, seconds: DAY },
    TimeUnit { names: "hour hours hr hrs h", months: 0, seconds: 3600 },
    TimeUnit { names: "minute minutes min mins", months: 0, seconds: 60 },
    TimeUnit { names: "second seconds sec secs s", months: 0, seconds: 1 },
];

impl TimeUnit {
    pub fn find(word: &str) -> Option<&'static Self> {
        UNITS.iter().find(|unit| unit.names.split(' ').any(|name| name.eq_ignore_ascii_case(word)))
    }

    pub fn duration(&self) -> Duration {
        Duration {
            months: self.months.into(),
            seconds: self.seconds.into(),
            has_time: self.seconds % DAY != 0,
            start: None,
        }
    }
}

fn out_of_range<T>() -> Outcome<T> {
    invalid("A date must lie in the years 1 to 9999.")
}

fn midnight(date: NaiveDate) -> RBig {
    RBig::from(date.num_days_from_ce()) * RBig::from(DAY)
}

impl Moment {
    fn on(year: u32, month: u32, day: u32) -> Option<Self> {
        let date = NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?;
        let moment = Self { seconds: midnight(date), has_date: true, ..Self::default() };
        moment.date().is_ok().then_some(moment)
    }

    fn date(&self) -> Outcome<NaiveDate> {
        let days = i32::try_from((&self.seconds / RBig::from(DAY)).floor()).ok();
        let date = days.and_then(NaiveDate::from_num_days_from_ce_opt);
        date.filter(|date| (1..=9999).contains(&date.year())).map_or_else(out_of_range, Ok)
    }

    fn weekday(&self) -> Outcome<&'static str> {
        Ok(WEEKDAYS[self.date()?.weekday().num_days_from_monday() as usize])
    }

    /// Keeps the day of the month, or takes the last day of a month that is too short.
    fn plus_months(&self, months: i32) -> Outcome<Self> {
        let (old, size) = (self.date()?, Months::new(months.unsigned_abs()));
        let new =
            if months < 0 { old.checked_sub_months(size) } else { old.checked_add_months(size) };
        let Some(new) = new else { return out_of_range() };
        Ok(Self {
            seconds: &self.seconds + midnight(new) - midnight(old),
            is_clamped: self.is_clamped || new.day() != old.day(),
            ..*self
        })
    }
}
