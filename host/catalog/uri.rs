//! A resource's URI, or a template of them: `{name}` stands for one path segment, `{+name}` for any
//! text.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const MAX_BYTES: usize = 2 << 10;

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct UriPattern {
    pub text: String,
    variables: Vec<String>,
    /// What the text is made of, in order.
    pieces: Vec<Piece>,
    expression: String,
    compiled: OnceLock<Option<Regex>>,
}

/// What one byte of a URI may be.
#[derive(Clone, Copy)]
enum Piece {
    Literal(u8),
    Segment,
    Anything,
}

impl TryFrom<String> for UriPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err("its URI is over the limit of 2 KiB".to_owned());
        }
        let (mut variables, mut example, mut expression) =
            (Vec::new(), String::new(), String::from("(?s)^"));
        let (mut rest, mut pieces) = (text.as_str(), Vec::new());
        while let Some((literal, after)) = rest.split_once('{') {
            let (variable, after) = after.split_once('}').unwrap_or_default();
            let name = variable.strip_prefix('+').unwrap_or(variable);
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(format!("in {text}, a variable must be written {{name}} or {{+name}}"));
            }
            if variables.iter().any(|earlier| earlier == name) {
                return Err(format!("in {text}, the variable `{name}` stands twice"));
            }
            expression += &regex::escape(literal);
            expression += if name == variable { "([^/?#]+)" } else { "(.+)" };
            example.extend([literal, "0"]);
            pieces.extend(literal.bytes().map(Piece::Literal));
            pieces.push(if name == variable { Piece::Segment } else { Piece::Anything });
            variables.push(name.to_owned());
            rest = after;
        }
        expression.extend([&regex::escape(rest), "$"]);
        example += rest;
        pieces.extend(rest.bytes().map(Piece::Literal));
        url::Url::parse(&example).map_err(|error| format!("{text} isn't a URI: {error}"))?;
        Ok(Self { text, variables, pieces, expression, compiled: OnceLock::new() })
    }
}

impl From<UriPattern> for String {
    fn from(pattern: UriPattern) -> Self {
        pattern.text
    }
}

impl UriPattern {
    pub fn is_template(&self) -> bool {
        !self.variables.is_empty()
    }

    /// Higher for the pattern that leaves less open: more literal text, then fewer `{+name}`.
    pub fn precision(&self) -> impl Ord {
        let count = |is: fn(&&Piece) -> bool| self.pieces.iter().filter(is).count();
        let literals = count(|piece| matches!(piece, Piece::Literal(_)));
        (literals, Reverse(count(|piece| matches!(piece, Piece::Anything))))
    }

    /// Whether some URI matches both. The two are walked in step, a byte of that URI at a time.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (mut places, mut seen) = (vec![(0, 0)], HashSet::new());
        while let Some((here, there)) = places.pop() {
            match (self.pieces.get(here), other.pieces.get(there)) {
                (None, None) => return true,
                (Some(ours), Some(theirs)) if ours.agrees_with(*theirs) => {
                    let next = (ours.next_places(here))
                        .flat_map(|here| theirs.next_places(there).map(move |there| (here, there)));
                    places.extend(next.filter(|place| seen.insert(*place)));
                }
                _ => {}
            }
        }
        false
    }

    /// The variables' values, if `uri` matches.
    pub fn matches(&self, uri: &str) -> Option<Map<String, Value>> {
        if !self.is_template() {
            return (self.text == uri).then(Map::new);
        }
        // Most URIs differ from the start, which spares compiling the expression.
        self.text.split('{').next().filter(|start| uri.starts_with(start))?;
        let compiled = self.compiled.get_or_init(|| Regex::new(&self.expression).ok());
        let captures = compiled.as_ref()?.captures(uri)?;
        let decoded = self.variables.iter().zip(captures.iter().skip(1)).map(|(name, value)| {
            let value = percent_encoding::percent_decode_str(value?.as_str()).decode_utf8().ok()?;
            Some((name.clone(), value.into()))
        });
        decoded.collect()
    }
}

impl Piece {
    fn agrees_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Literal(ours), Self::Literal(theirs)) => ours == theirs,
            (Self::Literal(byte), Self::Segment) | (Self::Segment, Self::Literal(byte)) => {
                !b"/?#".contains(&byte)
            }
            _ => true,
        }
    }

    /// A variable may take more bytes after this one.
    fn next_places(self, place: usize) -> RangeInclusive<usize> {
        place + usize::from(matches!(self, Self::Literal(_)))..=place + 1
    }
}
