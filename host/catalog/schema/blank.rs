//! The `0` and `""` that small models put in every optional argument.

use std::collections::HashMap;

use serde_json::Value;

pub fn is_blank(value: &Value) -> bool {
    value.as_f64() == Some(0.0) || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// What each part of a schema has said of each blank. A long list repeats the same question.
#[derive(Default)]
pub struct Verdicts(HashMap<(usize, String), bool>);

impl Verdicts {
    /// False only if `schema` is sure to refuse `blank`.
    pub fn may_be(&mut self, blank: &Value, schema: &Value) -> bool {
        let key = (std::ptr::from_ref(schema).addr(), blank.to_string());
        *self.0.entry(key).or_insert_with(|| {
            // A part that refers to the rest of its schema can't be built alone.
            let validator =
                jsonschema::options().offline().should_validate_formats(true).build(schema);
            validator.ok().is_none_or(|validator| validator.is_valid(blank))
        })
    }
}
