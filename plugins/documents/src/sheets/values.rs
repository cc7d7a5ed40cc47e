//! A cell's number as text. Dates are ISO 8601, and nothing is rounded to fit a format.

use calamine::{ExcelDateTime, ExcelDateTimeType};

/// The serial number of the day after 9999-12-31.
const END_OF_DATES: f64 = 2_958_466.0;
/// A larger number that is formatted as a time is a date too.
const MAX_TIME_DAYS: f64 = 1000.0;

/// What a number format says about the meaning of a number.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Plain,
    Percent,
    /// With leading zeros up to this width, as a postal code has.
    Padded(usize),
    Date,
    /// With no day, so 1.5 is a sum of 36 hours and not a day in 1900.
    Time,
    Duration,
}

impl Format {
    pub fn built_in(id: u32) -> Self {
        match id {
            9 | 10 => Self::Percent,
            18..=21 | 45 | 47 => Self::Time,
            46 => Self::Duration,
            // The higher ones are Chinese, Japanese, Korean and Thai.
            14..=17 | 22 | 27..=36 | 50..=58 | 71..=81 => Self::Date,
            _ => Self::Plain,
        }
    }

    pub fn of(code: &str) -> Self {
        let code = code.to_lowercase();
        let (mut signs, mut characters) = (String::new(), code.chars());
        while let Some(character) = characters.next() {
            match character {
                ';' => break,
                '\\' | '_' | '*' => drop(characters.next()),
                '"' => drop(characters.find(|&it| it == '"')),
                '[' => {
                    let inside: String = characters.by_ref().take_while(|&it| it != ']').collect();
                    if !inside.is_empty() && inside.chars().all(|it| "hms".contains(it)) {
                        return Self::Duration;
                    }
                }
                _ => signs.push(character),
            }
        }
        // In `0.00 USD` the letters are a unit. A time has digits only after its seconds.
        let before_fraction = signs.split("s.0").next().unwrap_or_default();
        // General may be written in the user's language, as `Standaard`, with letters that no date has.
        let is_word = signs.chars().all(char::is_alphabetic) && signs.contains(['l', 'n', 'r']);
        let is_number =
            before_fraction.contains(['0', '#', '?']) && !signs.contains("yy") || is_word;
        let zeros = signs.matches('0').count();
        if !is_number && signs.contains(['h', 's']) && !signs.contains(['d', 'y']) {
            Self::Time
        } else if !is_number && signs.contains(['d', 'm', 'y']) {
            Self::Date
        } else if signs.contains('%') {
            Self::Percent
        } else if zeros > 1 && signs.bytes().all(|it| matches!(it, b'0' | b'-')) {
            Self::Padded(zeros.min(30))
        } else {
            Self::Plain
        }
    }

    pub fn show(self, value: f64, is_1904: bool) -> String {
        match self {
            Self::Percent => number(value * 100.0) + "%",
            Self::Padded(width) if value >= 0.0 && value.fract() == 0.0 => {
                format!("{value:0width$}")
            }
            Self::Time if value < MAX_TIME_DAYS => duration(value),
            Self::Date | Self::Time => {
                date(ExcelDateTime::new(value, ExcelDateTimeType::DateTime, is_1904))
            }
            Self::Duration => duration(value),
            _ => number(value),
        }
    }
}

/// To the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
pub fn number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e18 {
        return (value as i64).to_string();
    }
    let rounded = format!("{value:.14e}").parse().unwrap_or(value);
    if (1e-9..1e18).contains(&value.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

pub fn date(value: ExcelDateTime) -> String {
    let days = value.as_f64();
    if !(0.0..END_OF_DATES).contains(&days) {
        return number(days);
    }
    let (year, month, day, hour, minute, second, milli) = value.to_ymd_hms_milli();
    let time = clock(hour.into(), minute.into(), second.into(), milli.into());
    match &*time {
        _ if days < 1.0 => time,
        "00:00:00" => format!("{year}-{month:02}-{day:02}"),
        _ => format!("{year}-{month:02}-{day:02} {time}"),
    }
}

pub fn duration(days: f64) -> String {
    let millis = (days.abs() * 86_400_000.0).round() as u64;
    let time = clock(millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000);
    if days < 0.0 { format!("-{time}") } else { time }
}

fn clock(hours: u64, minutes: u64, seconds: u64, millis: u64) -> String {
    let fraction = if millis == 0 { String::new() } else { format!(".{millis:03}") };
    format!("{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}
