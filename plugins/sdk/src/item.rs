//! A tool, resource or prompt, as the attributes build it.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{IntoReply, Reply, Result, schema};

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

type Completer = fn(&str) -> Vec<String>;

/// Every call builds these, so schemas are held as functions, and made only when listing.
pub struct Item {
    pub(crate) kind: Kind,
    pub(crate) name: &'static str,
    pub(crate) run: fn(&str) -> Result<Reply>,
    pub(crate) completers: Vec<(&'static str, Completer)>,
    doc_lines: &'static [&'static str],
    input_schema: fn() -> Value,
    output_schema: fn() -> Option<Value>,
    texts: Vec<(&'static str, &'static str)>,
    hints: Vec<(&'static str, bool)>,
    requires: Vec<&'static str>,
}

impl Item {
    pub fn new<Arguments: JsonSchema, Output: IntoReply>(
        kind: Kind,
        name: &'static str,
        doc_lines: &'static [&'static str],
        run: fn(&str) -> Result<Reply>,
    ) -> Self {
        Self {
            kind,
            name,
            run,
            doc_lines,
            input_schema: schema::for_input::<Arguments>,
            output_schema: Output::output_schema,
            completers: Vec::new(),
            texts: Vec::new(),
            hints: Vec::new(),
            requires: Vec::new(),
        }
    }

    pub fn run<Arguments: DeserializeOwned, Output: IntoReply>(
        json: &str,
        function: impl FnOnce(Arguments) -> Output,
    ) -> Result<Reply> {
        let arguments =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
                .map_err(|error| format!("Bad argument `{}`: {}", error.path(), error.inner()))?;
        function(arguments).into_reply()
    }

    pub(crate) fn describe(&self) -> Value {
        let mut item = json!({ "name": self.name, "inputSchema": (self.input_schema)() });
        if !self.doc_lines.is_empty() {
            item["description"] = self.description().into();
        }
        if let Some(schema) = (self.output_schema)() {
            item["outputSchema"] = schema;
        }
        for &(key, text) in &self.texts {
            item[key] = text.into();
        }
        for &(hint, value) in &self.hints {
            item["annotations"][hint] = value.into();
        }
        item["requires"] = self.requires.as_slice().into();
        item
    }

    fn description(&self) -> String {
        let lines: Vec<_> =
            self.doc_lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.join("\n").trim().to_owned()
    }

    fn text(mut self, key: &'static str, text: &'static str) -> Self {
        self.texts.push((key, text));
        self
    }

    fn hint(mut self, hint: &'static str, value: bool) -> Self {
        self.hints.push((hint, value));
        self
    }
}

/// The options of `#[tool]`, `#[resource]` and `#[prompt]`.
impl Item {
    pub fn name(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn title(self, title: &'static str) -> Self {
        self.text("title", title)
    }

    pub fn uri(self, uri: &'static str) -> Self {
        self.text("uri", uri)
    }

    pub fn mime_type(self, mime_type: &'static str) -> Self {
        self.text("mimeType", mime_type)
    }

    pub fn read_only(self, value: bool) -> Self {
        self.hint("readOnlyHint", value)
    }

    pub fn destructive(self, value: bool) -> Self {
        self.hint("destructiveHint", value)
    }

    pub fn idempotent(self, value: bool) -> Self {
        self.hint("idempotentHint", value)
    }

    pub fn input_schema(self, input_schema: fn() -> Value) -> Self {
        Self { input_schema, ..self }
    }

    pub fn requires(mut self, grant: &'static str) -> Self {
        self.requires.push(grant);
        self
    }

    pub fn completer(mut self, argument: &'static str, suggest: Completer) -> Self {
        self.completers.push((argument, suggest));
        self
    }
}
