//! Streaming an export, and picking the posts that a query asks for.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolcrib_sdk::progress;

use crate::row::Row;
use crate::text;

const MAX_LINE_BYTES: usize = 4 << 20;
const REPORT_EVERY_BYTES: usize = 8 << 20;
const MAX_SKIPS_NAMED: u64 = 5;

// The arguments that every tool takes. A doc comment here would join each tool's schema.
#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// The export: one JSON object on each line.
    path: String,
    /// Words or phrases that a post must all have, in any letter case or width.
    #[serde(default)]
    pub keywords: Vec<String>,
    /// Whether one of the keywords is enough.
    #[serde(default)]
    match_any: bool,
    /// The first day, as YYYY-MM-DD.
    since: Option<String>,
    /// The last day, as YYYY-MM-DD. It is included.
    until: Option<String>,
    /// The zone of days, and of times that have no offset, such as `Asia/Tokyo`.
    #[serde(default = "utc")]
    time_zone: String,
    /// The field with the text. A dot leads into an object, as in `record.text`.
    #[serde(default = "text")]
    text_field: String,
    /// The field with the time.
    #[serde(default = "created_at")]
    time_field: String,
    /// Whether to leave out and report rows that can't be read, rather than fail.
    #[serde(default)]
    skip_bad_rows: bool,
}

fn utc() -> String {
    "UTC".into()
}

fn text() -> String {
    "text".into()
}

fn created_at() -> String {
    "created_at".into()
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    posts_read: u64,
    pub matches: u64,
    rows_skipped: u64,
    time_zone: String,
    pub notes: Vec<String>,
    /// The first and last days of the whole export.
    #[serde(skip)]
    pub extent: (Date, Date),
}

pub struct Post<'a> {
    pub line: u64,
    pub time: DateTime,
    pub text: Cow<'a, str>,
    pub row: Row<'a>,
    folded: OnceCell<String>,
}

impl Post<'_> {
    pub fn folded(&self) -> &str {
        self.folded.get_or_init(|| text::fold(&self.text))
    }
}

impl Query {
    pub fn days(&self) -> Result<RangeInclusive<Date>> {
        let day = |given: &Option<String>, otherwise| match given {
            Some(day) => Date::strptime("%Y-%m-%d", day)
                .with_context(|| format!("{day:?} isn't a day in the form YYYY-MM-DD")),
            None => Ok(otherwise),
        };
        let (since, until) = (day(&self.since, Date::MIN)?, day(&self.until, Date::MAX)?);
        ensure!(since <= until, "`since` ({since}) is after `until` ({until}).");
        Ok(since..=until)
    }

    /// Visits the posts of `days` that have the keywords. An error from `visit` marks a bad row.
    pub fn scan(
        &self,
        days: RangeInclusive<Date>,
        mut visit: impl FnMut(&Post) -> Result<()>,
    ) -> Result<Summary> {
        let zone = TimeZone::get(&self.time_zone).ok().with_context(|| {
            format!("{:?} isn't a time zone's name, such as Asia/Tokyo.", self.time_zone)
        })?;
        let keywords: Vec<_> = self.keywords.iter().map(|word| text::fold(word.trim())).collect();
        ensure!(!keywords.contains(&String::new()), "A keyword is empty.");
        let has_keywords = |post: &Post| match self.match_any && !keywords.is_empty() {
            true => keywords.iter().any(|word| text::has(post.folded(), word)),
            false => keywords.iter().all(|word| text::has(post.folded(), word)),
        };

        let mut summary = Summary { time_zone: self.time_zone.clone(), ..Summary::default() };
        let (mut first, mut last) = (Date::MAX, Date::MIN);
        for_each_line(&self.path, |line, bytes| {
            let outcome = self.post(line, bytes, &zone).and_then(|post| {
                let day = post.time.date();
                (first, last) = (first.min(day), last.max(day));
                if days.contains(&day) && has_keywords(&post) {
                    visit(&post)?;
                    summary.matches += 1;
                }
                Ok(())
            });
            match outcome {
                Ok(()) => summary.posts_read += 1,
                Err(cause) if self.skip_bad_rows => {
                    summary.rows_skipped += 1;
                    if summary.rows_skipped <= MAX_SKIPS_NAMED {
                        summary.notes.push(format!("Skipped line {line}: {cause:#}."));
                    }
                }
                Err(cause) => bail!("line {line}: {cause:#}. skip_bad_rows leaves such rows out."),
            }
            Ok(())
        })
        .with_context(|| self.path.clone())?;
        if summary.posts_read == 0 {
            bail!([vec![format!("{} has no posts.", self.path)], summary.notes].concat().join(" "));
        }
        Ok(Summary { extent: (first, last), ..summary })
    }

    fn post<'a>(&self, line: u64, bytes: &'a [u8], zone: &TimeZone) -> Result<Post<'a>> {
        let row = Row::parse(str::from_utf8(bytes).context("it isn't UTF-8")?)?;
        let text = row.text(&self.text_field).context("text_field")?;
        let time = row.time(&self.time_field, zone).context("time_field")?;
        Ok(Post { line, time, text, row, folded: OnceCell::new() })
    }
}

/// Visits the lines that aren't blank, with their numbers, and reports progress.
fn for_each_line(path: &str, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
    let file = File::open(path)?;
    let size = file.metadata()?.len() as f64;
    let utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&file);
    let mut reader = BufReader::with_capacity(1 << 20, utf8);
    let (mut bytes, mut unreported) = (Vec::new(), 0);
    for line in 1.. {
        bytes.clear();
        if reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        ensure!(
            bytes.len() < MAX_LINE_BYTES,
            "line {line}: it is 4 MiB or longer. JSON Lines has one post on each line."
        );
        if !bytes.trim_ascii().is_empty() {
            visit(line, bytes.trim_ascii_end())?;
        }
        unreported += bytes.len();
        if unreported >= REPORT_EVERY_BYTES {
            unreported = 0;
            progress((&file).stream_position()? as f64, Some(size), Some(&format!("Line {line}")));
        }
    }
    Ok(())
}
