//! Four questions about a JSON Lines export of social posts, each answered in one pass.

mod export;
mod row;
mod tally;
mod text;

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Serialize;
use toolcrib_sdk::{Json, plugin, tool};

use crate::export::{Post, Query, Summary};
use crate::tally::Tally;

const MAX_DAYS: usize = 732;

#[derive(Serialize, JsonSchema)]
struct Answer<T> {
    #[serde(flatten)]
    summary: Summary,
    results: Vec<T>,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    line: u64,
    /// In the query's time zone.
    time: String,
    text: String,
    /// Those of `show` that the post has. They are text, so that long ids keep their digits.
    fields: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metric: Option<f64>,
}

impl Shown {
    fn new(post: &Post, show: &[String], metric: Option<f64>) -> Self {
        let field =
            |name: &String| Some((name.clone(), text::shorten(&post.row.shown(name).ok()?, 100)));
        Self {
            line: post.line,
            time: post.time.to_string(),
            text: text::shorten(&post.text, 300),
            fields: show.iter().filter_map(field).collect(),
            metric,
        }
    }
}

fn twenty() -> usize {
    20
}

fn id() -> Vec<String> {
    vec!["id".into()]
}

/// Finds posts by keyword and date in a JSON Lines export. Gives them in the file's order.
#[tool(read_only)]
fn search(
    #[serde(flatten)] query: Query,
    /// Other fields to show, such as the author.
    #[serde(default = "id")]
    show: Vec<String>,
    #[serde(default = "twenty")]
    #[schemars(range(min = 1, max = 50))]
    limit: usize,
    /// How many matches to pass over.
    #[serde(default)]
    offset: u64,
) -> Result<Json<Answer<Shown>>> {
    let (mut results, mut seen) = (Vec::new(), 0);
    let mut summary = query.scan(query.days()?, |post| {
        if seen >= offset && results.len() < limit {
            results.push(Shown::new(post, &show, None));
        }
        seen += 1;
        Ok(())
    })?;
    let next = offset + results.len() as u64;
    if next < seen {
        summary.notes.push(format!("There are more. Pass offset={next} for them."));
    }
    Ok(Json(Answer { summary, results }))
}

/// Gives the posts with the highest value of a metric, such as likes, in a JSON Lines export.
#[tool(read_only)]
fn top(
    #[serde(flatten)] query: Query,
    /// A field that holds a number, such as `likes` or `public_metrics.like_count`.
    metric: String,
    /// Other fields to show, such as the author.
    #[serde(default = "id")]
    show: Vec<String>,
    #[serde(default = "twenty")]
    #[schemars(range(min = 1, max = 50))]
    limit: usize,
) -> Result<Json<Answer<Shown>>> {
    let mut results: Vec<Shown> = Vec::new();
    let summary = query.scan(query.days()?, |post| {
        let value = Some(post.row.number(&metric)?);
        let rank = results.partition_point(|better| better.metric >= value);
        if rank < limit {
            results.insert(rank, Shown::new(post, &show, value));
            results.truncate(limit);
        }
        Ok(())
    })?;
    Ok(Json(Answer { summary, results }))
}

#[derive(Serialize, JsonSchema)]
struct Day {
    date: String,
    posts: u64,
    /// Over this day and the six before it. Null where the export doesn't go back that far.
    mean_7d: Option<f64>,
}

/// Counts the matching posts of each day in a JSON Lines export, with a trailing 7-day mean.
#[tool(read_only)]
fn daily(#[serde(flatten)] query: Query) -> Result<Json<Answer<Day>>> {
    let (since, until) = query.days()?.into_inner();
    let week_from = |day: Date| day.saturating_sub(6.days());
    let mut counts = BTreeMap::<Date, u64>::new();
    let mut summary = query.scan(week_from(since)..=until, |post| {
        *counts.entry(post.time.date()).or_default() += 1;
        Ok(())
    })?;
    summary.matches = counts.range(since..).map(|(_, posts)| posts).sum();

    let (first, last) = summary.extent;
    let total = |days| counts.range(days).map(|(_, posts)| posts).sum::<u64>();
    let mut dates = first.max(since).series(1.day()).take_while(|&date| date <= last.min(until));
    let days = dates.by_ref().take(MAX_DAYS).map(|date| Day {
        date: date.to_string(),
        posts: total(date..=date),
        mean_7d: (week_from(date) >= first)
            .then(|| (total(week_from(date)..=date) as f64 / 7.0 * 1000.0).round() / 1000.0),
    });
    let results = days.collect();
    if let Some(next) = dates.next() {
        summary.notes.push(format!("There are more days. Pass since={next} for them."));
    }
    Ok(Json(Answer { summary, results }))
}

#[derive(Serialize, JsonSchema)]
struct Word {
    word: String,
    /// How many of the matching posts have it.
    posts: u32,
}

/// Gives the words that most often occur with the keywords in a JSON Lines export of posts. Leaves
/// out links, common English words and hiragana.
#[tool(read_only)]
fn words(
    #[serde(flatten)] query: Query,
    #[serde(default = "twenty")]
    #[schemars(range(min = 1, max = 500))]
    limit: usize,
) -> Result<Json<Answer<Word>>> {
    let mut tally = Tally::default();
    let mut summary = query.scan(query.days()?, |post| {
        text::words(post.folded()).for_each(|word| tally.add(word, post.line));
        Ok(())
    })?;
    if tally.undercount > 0 {
        summary.notes.push(format!(
            "The counts are approximate: there were too many different words to keep. Each may be \
             up to {} too low.",
            tally.undercount
        ));
    }
    let keywords = text::fold(&query.keywords.join(" "));
    let dull: Vec<_> = text::words(&keywords).chain(text::COMMON.split(' ')).collect();
    let ranked = tally.ranked().filter(|(word, _)| !dull.contains(&word.as_str()));
    let results = ranked.take(limit).map(|(word, posts)| Word { word, posts }).collect();
    Ok(Json(Answer { summary, results }))
}

plugin!(search, daily, words, top; needs: { read: true });
