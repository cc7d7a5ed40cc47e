//! One line of an export. Only the fields that a query names are decoded.

use std::borrow::{Borrow, Cow};

use anyhow::{Context, Result, anyhow, ensure};
use foldhash::HashMap;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::text::shorten;

/// A JSON string, borrowed unless it has escapes.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Borrow<str> for Text<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

pub struct Row<'a>(HashMap<Text<'a>, &'a RawValue>);

impl<'a> Row<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        ensure!(
            json.trim_start().starts_with('{'),
            "it isn't a JSON object, which JSON Lines has on each line, but {:?}",
            shorten(json, 40)
        );
        Ok(Self(serde_json::from_str(json).map_err(invalid)?))
    }

    /// A name with a dot is a field's own name, or else a path.
    fn find(&self, name: &str) -> Option<&'a str> {
        let own = |name: &str| self.0.get(name).map(|&value| value.get());
        own(name).or_else(|| {
            let (outer, inner) = name.split_once('.')?;
            Row::parse(own(outer)?).ok()?.find(inner)
        })
    }

    fn get(&self, name: &str) -> Result<&'a str> {
        self.find(name).with_context(|| {
            let mut names: Vec<_> = self.0.keys().map(|key| &*key.0).collect();
            names.sort_unstable();
            format!("there is no `{name}`, only: {}", shorten(&names.join(", "), 500))
        })
    }

    /// A string's contents, nothing for `null`, and any other value as it is written.
    pub fn shown(&self, name: &str) -> Result<Cow<'a, str>> {
        Ok(match self.get(name)? {
            "null" => "".into(),
            json if json.starts_with('"') => {
                serde_json::from_str::<Text>(json)
                    .map_err(|_| anyhow!("`{name}` has half of a surrogate pair"))?
                    .0
            }
            json => json.into(),
        })
    }

    pub fn text(&self, name: &str) -> Result<Cow<'a, str>> {
        let json = self.get(name)?;
        ensure!(!json.starts_with(['{', '[']), "`{name}` isn't text, but {}", shorten(json, 100));
        self.shown(name)
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        let json = self.get(name)?;
        let number = json.trim_matches('"').parse().ok().filter(|number: &f64| number.is_finite());
        number.with_context(|| format!("`{name}` isn't a number, but {}", shorten(json, 100)))
    }

    /// What a clock in `zone` showed.
    pub fn time(&self, name: &str, zone: &TimeZone) -> Result<DateTime> {
        let text = self.text(name)?;
        parse_time(text.trim(), zone).with_context(|| {
            format!(
                "`{name}` is {:?}, not a time such as 2024-03-01T09:30:00+09:00, or Unix seconds \
                 or milliseconds",
                shorten(&text, 60)
            )
        })
    }
}

fn parse_time(text: &str, zone: &TimeZone) -> Option<DateTime> {
    let instant = if let Ok(number) = text.parse::<f64>() {
        // These ranges are the years 2001 to 2286, so 20240301 isn't taken for a day in 1970.
        match number {
            1e9..1e10 => Timestamp::from_second(number as i64),
            1e12..1e13 => Timestamp::from_millisecond(number as i64),
            _ => return None,
        }
    } else if let Ok(pieces) = Pieces::parse(text) {
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let Some(offset) = pieces.to_numeric_offset() else { return Some(clock) };
        offset.to_timestamp(clock)
    } else if text.contains('/') {
        return parse_time(&text.replace('/', "-"), zone);
    } else {
        // Twitter's archives.
        Timestamp::strptime("%a %b %d %H:%M:%S %z %Y", text)
    };
    Some(zone.to_datetime(instant.ok()?))
}

/// serde_json sees one line at a time, so its own line number is always 1.
fn invalid(error: serde_json::Error) -> anyhow::Error {
    anyhow!("it isn't valid JSON: {}", error.to_string().replace("line 1 column", "byte"))
}
