//! Dates, times of day and durations in `eval`.

use super::{Calculator, assert_errors, assert_results};

#[test]
fn a_date_is_read_in_every_common_spelling() {
    let mut calculator = Calculator::new();
    for date in [
        "2027-03-25",
        "2027-3-25",
        "2027/03/25",
        "2027/3/25",
        "2027.03.25",
        "20270325",
        "2027 - 03 - 25",
        "2027\u{2011}03\u{2011}25",
        "25/03/2027",
        "3/25/2027",
        "25-3-2027",
        "25.3.2027",
        "March 25, 2027",
        "Mar. 25th 2027",
        "25 march 2027",
        "25th of March, 2027",
        "25-MAR-2027",
        "2027-Mar-25",
        "Thursday, March 25, 2027",
        "2027-03-25 (Thursday)",
        "2027年3月25日",
        "２０２７－０３－２５",
        "'2027-03-25'",
        "date(2027,03,25)",
    ] {
        assert_eq!(calculator.eval(&format!("{date} - 2027-01-04")).ok(), "80 days", "{date}");
        let later = calculator.eval(&format!("{date} + 1 week"));
        assert_eq!(later.ok(), "2027-04-01 (Thursday)", "{date}");
    }
}

#[test]
fn a_date_that_is_ambiguous_or_impossible_is_refused() {
    assert_errors(&[
        ("03/04/2027 - 2027-01-04", "Write 2027-03-04 for March 4, or 2027-04-03 for April 3"),
        ("3/4/2027", "the day or the month could come first"),
        ("03.04.2027 + 1 day", "ambiguous"),
        ("03/04/27", "year of four digits"),
        ("12/25/27 - 11/20/27", "year of four digits"),
        ("25-Mar-27", "year of four digits"),
        ("2027-03 - 2027-01", "needs a day"),
        ("March 25 + 3 days", "needs a day"),
        ("12-25-27 - 11-20-27", "year of four digits"),
        ("2027-25-12", "not a day in the calendar"),
        ("2027-12-32 + 1 day", "not a day in the calendar"),
        ("2027-02-29", "not a day in the calendar"),
        ("2027-11-31 - 2027-11-30", "not a day in the calendar"),
        ("Monday, March 25, 2027", "is a Thursday"),
        ("today + 3 days", "time zone"),
        ("9999-12-31 + 1 day", "years 1 to 9999"),
        ("2027-03-01 + 1e30 years", "years 1 to 9999"),
        ("1e100 days", "size limit"),
    ]);
}

#[test]
fn arithmetic_that_resembles_a_date_stays_arithmetic() {
    assert_results(&[
        ("2027 - 3 - 1", "2023"),
        ("100-10-5", "85"),
        ("2000-50-25", "1925"),
        ("1024/8/2", "64"),
        ("10/5/20", "0.1"),
        ("2000/10/5 * 3", "120"),
        ("20270301 + 1", "20270302"),
        ("1e-05 + 2-0.5", "1.50001"),
        (
            "2048/8/2",
            "128\n`2048/8/2` is taken as arithmetic. For a date, write date(year, month, day).",
        ),
    ]);
}

#[test]
fn dates_are_subtracted_and_compared() {
    assert_results(&[
        ("2027-03-01 - 2027-01-04", "56 days"),
        ("2027-01-04-2027-03-01", "-56 days"),
        ("2024/4/2 - 2024/1/1", "92 days"),
        ("20270301 - 20270104", "56 days"),
        ("1852-11-27 - 1815-12-10", "13502 days"),
        ("2027-03-01 - 2027-01-04 in weeks", "8 weeks"),
        ("(2027-03-01 - 2027-01-04) / 1 day + 1", "57"),
        ("(2027-03-02 - 2027-01-04) % 1 week", "1 day"),
        ("(2027-03-01 - 1990-05-17) in years", "36 years 9 months 12 days"),
        ("(1990-05-17 - 2027-03-01) in months", "-441 months 12 days"),
        ("abs(1990-05-17 - 2027-05-17) in years", "37 years"),
        ("2027-01-04 < 2027-03-01 <= March 1, 2027", "True"),
        ("max(2027-01-04, 2027-03-01)", "2027-03-01 (Monday)"),
        ("weekday(2000-02-29)", "Tuesday"),
    ]);
}

#[test]
fn a_duration_moves_a_date() {
    let clamped = "\nA month was too short for that day, so its last day is taken.";
    assert_results(&[
        ("2027-01-04 + 56 days", "2027-03-01 (Monday)"),
        ("2027-01-04-2*1week", "2026-12-21 (Monday)"),
        ("90d + 2027-01-04", "2027-04-04 (Sunday)"),
        ("2027-01-04 + (1 + 2) months", "2027-04-04 (Sunday)"),
        ("2027-01-04 - 1 year 2 months 3 days", "2025-11-01 (Saturday)"),
        ("2027-01-04 + 1.5 years", "2028-07-04 (Tuesday)"),
        ("2027-01-04 + 1.5 days", "2027-01-05 12:00 (Tuesday)"),
        ("2027-01-31 + 1 month", &format!("2027-02-28 (Sunday){clamped}")),
        ("2024-02-29 + 1 year", &format!("2025-02-28 (Friday){clamped}")),
    ]);
}

#[test]
fn times_of_day_are_read() {
    assert_results(&[
        ("17:30 - 09:15", "8 hours 15 minutes"),
        ("5:30 PM-9am in hours", "8.5 hours"),
        ("12:00 a.m. + 1h30min", "01:30"),
        ("23:00 + 150 minutes", "01:30 (1 day later)"),
        ("09:00 + 1 hour / 7", "≈ 09:08:34\nThe time is rounded to the second."),
        ("2027-03-01 14:30+10 hours", "2027-03-02 00:30 (Tuesday)"),
        ("2027-03-01T14:30:05.25Z + 1 day", "2027-03-02 14:30:05.25+00:00 (Tuesday)"),
        ("2027-03-01T14:30+02:00 - 2027-03-01T14:30-05:00", "-7 hours"),
        ("Mon, 1 Mar 2027 14:30:00 +0100 - 2027-02-28 12:00 UTC", "1 day 1 hour 30 minutes"),
        ("2027-03-01T14:30-2027-03-01T10:00", "4 hours 30 minutes"),
        ("mean(1 hour, 2 hours)", "1 hour 30 minutes"),
    ]);
}

#[test]
fn a_year_less_a_number_is_arithmetic() {
    assert_results(&[("2027-12", "2015"), ("2027-30 - 2027-40", "-70")]);
}

#[test]
fn what_has_no_one_meaning_is_refused() {
    assert_errors(&[
        ("2027-01-04 + 56", "such as 30 days"),
        ("2027-01-04 + 2027-03-01", "can't take a date and a date"),
        ("2027-12 - 2027-10", "looks like a date"),
        ("2027-01-04 + 5m", "not a number"),
        ("2027-01-04 + 0.5 months", "vary in length"),
        ("1 year in days", "vary in length"),
        ("(2027-03-01 - 1990-05-17) / 1 year", "in years"),
        ("1:30 + 2:45", "1 hour 30 minutes"),
        ("25:00 - 1:00", "no such time of day"),
        ("13:00 PM", "no such time of day"),
        ("2027-03-01T14:30Z - 2027-03-01", "time zone"),
        ("sqrt(4 days)", "divide a duration by `1 day`"),
        ("1 hour 30", "needs a unit"),
        ("56 in weeks", "Only a duration"),
    ]);
}
