//! A plugin's JSON Schemas: checking values against them, and publishing them portably.

mod blank;
mod coerce;
mod effort;
mod portable;
mod shape;
mod units;

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::portable::portable;
pub use self::shape::check_expansion;
use crate::text::shorten;

const MAX_ERRORS_SHOWN: usize = 5;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Schema {
    pub json: Value,
    #[serde(skip)]
    validator: OnceLock<Result<Validator, String>>,
    #[serde(skip)]
    portable: OnceLock<Value>,
}

impl Default for Schema {
    fn default() -> Self {
        Self::new(json!({ "type": "object" }))
    }
}

impl Schema {
    pub fn new(json: Value) -> Self {
        Self { json, validator: OnceLock::new(), portable: OnceLock::new() }
    }

    /// Fails unless this is a valid, self-contained schema of an object.
    pub fn vet(&self) -> Result<(), String> {
        if !self.json.is_object() || self.json.get("type").is_some_and(|kind| kind != "object") {
            return Err(r#"it must have "type": "object""#.to_owned());
        }
        check_expansion(&self.json)?;
        self.validator().map(drop)
    }

    /// The arguments as the plugin expects them, or a message that teaches the right call.
    pub fn check_arguments(&self, mut arguments: Value) -> Result<Value, String> {
        let checked =
            coerce::arguments(&mut arguments, &self.json).and_then(|()| self.check(&arguments));
        checked.map(|()| arguments).map_err(|fault| format!("{fault}\n{}", self.usage()))
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        let validator = self.validator()?;
        if validator.is_valid(value) {
            return Ok(());
        }
        if !effort::can_explain(&self.json, value) {
            return Err("The value doesn't match the schema, and is too large or too deeply \
                        nested to say where."
                .to_owned());
        }
        let faults =
            validator.iter_errors(value).take(MAX_ERRORS_SHOWN).map(|error| explain(&error));
        Err(faults.collect::<Vec<_>>().join("\n"))
    }

    pub fn portable(&self) -> &Value {
        self.portable.get_or_init(|| portable(&self.json))
    }

    /// As written, with the `type` that MCP demands. Clients check results against an output schema,
    /// so it can't be narrowed as an input schema is.
    pub fn as_object_schema(&self) -> Value {
        let mut schema = self.json.clone();
        schema["type"] = "object".into();
        schema
    }

    pub fn requires(&self, name: &str) -> bool {
        shape::requires(&self.json, name)
    }

    /// Each property's name and schema, and whether it is required.
    pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value, bool)> {
        let properties = schema["properties"].as_object().into_iter().flatten();
        properties.map(|(name, property)| (name, property, shape::requires(schema, name)))
    }

    fn usage(&self) -> String {
        let described = Self::properties(self.portable()).map(|(name, property, required)| {
            let choices =
                property["anyOf"].as_array().map_or(std::slice::from_ref(property), Vec::as_slice);
            let kinds: Option<Vec<_>> =
                choices.iter().map(|choice| choice["type"].as_str()).collect();
            let kind = kinds.map_or("see the schema".to_owned(), |kinds| kinds.join(" or "));
            format!("{name} ({kind}{})", if required { ", required" } else { "" })
        });
        match described.collect::<Vec<_>>().join(", ").as_str() {
            "" => "It names no arguments.".to_owned(),
            arguments => format!("The arguments are: {}.", shorten(arguments, 2000)),
        }
    }

    fn validator(&self) -> Result<&Validator, String> {
        // Offline, a `$ref` can't reach a file or the network.
        let build =
            || jsonschema::options().offline().build(&self.json).map_err(|error| error.to_string());
        self.validator.get_or_init(build).as_ref().map_err(String::clone)
    }
}

fn explain(error: &ValidationError) -> String {
    let value = error.instance().to_string();
    let value = shorten(&value, 80);
    let message = match error.kind() {
        // The library names only the first two of a longer list.
        ValidationErrorKind::Enum { options } => {
            let options = options.as_array().into_iter().flatten().filter(|it| !it.is_null());
            let options: Vec<_> = options.map(Value::to_string).collect();
            format!("{value} is not one of {}", options.join(", "))
        }
        _ => error.masked_with(value).to_string(),
    };
    match error.instance_path().as_str().trim_start_matches('/') {
        "" => format!("{}.", shorten(&message, 500)),
        path => format!("`{}`: {}.", shorten(path, 100), shorten(&message, 500)),
    }
}
