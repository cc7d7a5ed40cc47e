//! A resource's URI, or a template of them: `{name}` stands for one path segment, `{+name}` for any
//! text.

use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct UriPattern {
    pub text: String,
    variables: Vec<String>,
    /// A URI that the pattern matches.
    example: String,
    expression: String,
    compiled: OnceLock<Option<Regex>>,
}

impl TryFrom<String> for UriPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (mut variables, mut example, mut expression) =
            (Vec::new(), String::new(), String::from("^"));
        let mut rest = text.as_str();
        while let Some((literal, after)) = rest.split_once('{') {
            let (variable, after) = after.split_once('}').unwrap_or_default();
            let name = variable.strip_prefix('+').unwrap_or(variable);
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(format!("in {text}, a variable must be written {{name}} or {{+name}}"));
            }
            expression += &regex::escape(literal);
            expression += if name == variable { "([^/?#]+)" } else { "(.+)" };
            example.extend([literal, "0"]);
            variables.push(name.to_owned());
            rest = after;
        }
        expression.extend([&regex::escape(rest), "$"]);
        example += rest;
        url::Url::parse(&example).map_err(|error| format!("{text} isn't a URI: {error}"))?;
        Ok(Self { text, variables, example, expression, compiled: OnceLock::new() })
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

    pub fn overlaps(&self, other: &Self) -> bool {
        self.matches(&other.example).or_else(|| other.matches(&self.example)).is_some()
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
