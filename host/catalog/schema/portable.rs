//! Rewrites a schema into the plain subset that OpenAI, Gemini and Ollama take: one `type`, no
//! `$ref`, and `anyOf` only for a real choice. What can't be said that way stays as it was written.
//!
//! Some clients check arguments against the result, so it refuses no value that means something.

use serde_json::{Map, Value, json};

use super::shape::{requires, target, type_of, types};
use super::units;

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
/// The last keyword of each applies to whatever its neighbours in one schema leave over.
const REMAINDERS: [(&[&str], &str); 2] =
    [(&["properties", "patternProperties"], "additionalProperties"), (&["prefixItems"], "items")];

type Object = Map<String, Value>;

pub fn portable(root: &Value) -> Value {
    let mut rewriter = Rewriter { root, expanding: vec![root] };
    let mut schema = rewriter.schema(root, false);
    let definitions = DEFINITIONS.map(|key| (key, schema.shift_remove(key)));
    if has_reference(&schema) {
        // References that stay must still find what they point at.
        let into_definitions = |reference: &str| {
            reference == "#"
                || DEFINITIONS.iter().any(|key| reference.starts_with(&format!("#/{key}/")))
        };
        if references(root).into_iter().all(into_definitions) {
            schema.extend(
                definitions.into_iter().filter_map(|(key, value)| Some((key.into(), value?))),
            );
        } else {
            schema = root.as_object().cloned().unwrap_or_default();
        }
    } else if schema
        .get("$schema")
        .and_then(Value::as_str)
        .is_some_and(|draft| !draft.contains("draft-04"))
    {
        schema.shift_remove("$schema");
    }
    schema.insert("type".into(), "object".into());
    // OpenAI refuses a tool without this.
    schema.entry("properties").or_insert(json!({}));
    schema.into()
}

struct Rewriter<'a> {
    root: &'a Value,
    expanding: Vec<&'a Value>,
}

impl<'a> Rewriter<'a> {
    /// `optional` says that the value may be left out, which the host takes null to mean.
    fn schema(&mut self, original: &'a Value, optional: bool) -> Object {
        let mut schema = match original {
            Value::Object(schema) => schema.clone(),
            Value::Bool(false) => Object::from_iter([("not".into(), json!({}))]),
            _ => Object::new(),
        };
        let null_is_absence = optional && original["default"].is_null();
        self.rewrite_parts(original, &mut schema, null_is_absence);
        if let Some(target) = target(original, self.root)
            && !self.expanding.iter().any(|outer| std::ptr::eq(*outer, target))
        {
            self.expanding.push(target);
            let inlined = self.schema(target, null_is_absence);
            self.expanding.pop();
            replace_with(&mut schema, "$ref", inlined);
        }
        for keyword in ["anyOf", "oneOf", "allOf"] {
            merge_choices(&mut schema, keyword, null_is_absence);
        }
        simplify(&mut schema, null_is_absence);
        schema
    }

    fn rewrite_parts(&mut self, original: &'a Value, schema: &mut Object, optional: bool) {
        if let Some(properties) = original["properties"].as_object() {
            let rewritten = properties.iter().map(|(name, property)| {
                (name.clone(), Value::from(self.schema(property, !requires(original, name))))
            });
            schema.insert("properties".into(), rewritten.collect());
        }
        for keyword in ["items", "additionalProperties"] {
            if original[keyword].is_object() {
                schema.insert(keyword.into(), self.schema(&original[keyword], false).into());
            }
        }
        for keyword in ["anyOf", "oneOf", "allOf", "prefixItems"] {
            if let Some(parts) = original[keyword].as_array() {
                let optional = optional && keyword != "prefixItems";
                schema.insert(
                    keyword.into(),
                    parts.iter().map(|part| self.schema(part, optional)).collect(),
                );
            }
        }
    }
}

/// Puts `inner`'s keywords in the place of `keyword`, unless they contradict its neighbours.
fn replace_with(schema: &mut Object, keyword: &str, inner: Object) {
    let clashes = |(key, value): (&String, &Value)| {
        let is_note = ["description", "title", "default", keyword].contains(&key.as_str());
        !is_note && schema.get(key).is_some_and(|own| own != value)
    };
    let changes_meaning = |(keywords, rest): &(&[&str], &str)| {
        let has_any = |side: &Object| keywords.iter().any(|key| side.contains_key(*key));
        inner.contains_key(*rest) && has_any(schema)
            || schema.contains_key(*rest) && has_any(&inner)
    };
    if !inner.iter().any(clashes) && !REMAINDERS.iter().any(changes_meaning) {
        schema.shift_remove(keyword);
        for (key, value) in inner {
            schema.entry(key).or_insert(value);
        }
    }
}

fn merge_choices(schema: &mut Object, keyword: &str, null_is_absence: bool) {
    let Some(Value::Array(choices)) = schema.get(keyword) else { return };
    let mut choices: Vec<_> = choices.iter().filter_map(Value::as_object).cloned().collect();
    if null_is_absence && keyword != "allOf" {
        choices.retain(|choice| choice.get("type").is_none_or(|kind| kind != "null"));
    }
    let only =
        |keys: &[&str]| choices.iter().flat_map(Map::keys).all(|key| keys.contains(&key.as_str()));
    let merged = match choices.as_slice() {
        [choice] => Some(choice.clone()),
        [] => None,
        _ if keyword == "allOf" => None,
        _ if only(&["type"]) => {
            let kinds: Option<Vec<_>> =
                choices.iter().map(|choice| choice.get("type")?.as_str()).collect();
            let kinds = kinds.as_deref().and_then(covering_types);
            kinds.map(|kinds| Object::from_iter([("type".into(), kinds.into())]))
        }
        _ if only(&["type", "enum", "description"]) => merge_enums(schema, &choices),
        _ => None,
    };
    if let Some(merged) = merged {
        replace_with(schema, keyword, merged);
    }
}

/// One enum from several. What was said about each value moves to `schema`'s description.
fn merge_enums(schema: &mut Object, choices: &[Object]) -> Option<Object> {
    let each: Option<Vec<_>> =
        choices.iter().map(|choice| choice.get("enum")?.as_array().cloned()).collect();
    let values = each?.concat();
    let kind = common_type(&values)?;
    let notes = choices.iter().filter_map(|choice| {
        let values: Vec<_> = choice["enum"].as_array()?.iter().map(Value::to_string).collect();
        Some(format!("{}: {}", values.join(", "), choice.get("description")?.as_str()?))
    });
    let own = schema.get("description").and_then(Value::as_str).map(str::to_owned);
    let description: Vec<_> = own.into_iter().chain(notes).collect();
    if !description.is_empty() {
        schema.insert("description".into(), description.join("\n").into());
    }
    Some(Object::from_iter([("type".into(), kind.into()), ("enum".into(), values.into())]))
}

fn simplify(schema: &mut Object, null_is_absence: bool) {
    // A titled constant is a labelled choice, which an enum can't express.
    if !schema.contains_key("enum")
        && !schema.contains_key("title")
        && let Some(value) = schema.shift_remove("const")
    {
        schema.insert("enum".into(), json!([value]));
    }
    if null_is_absence {
        schema.shift_remove("default");
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
    }
    let typed = Value::from_iter(
        ["type", "enum"].into_iter().filter_map(|key| Some((key, schema.get(key)?.clone()))),
    );
    if let Some(mut kinds) = types(&typed) {
        kinds.retain(|kind| !(null_is_absence && *kind == "null"));
        kinds.dedup();
        match covering_types(&kinds).unwrap_or(kinds)[..] {
            [kind] => drop(schema.insert("type".into(), kind.into())),
            // More APIs take this than a list of types.
            [number @ ("integer" | "number"), "string"]
                if !schema.contains_key("anyOf") && !schema.contains_key("enum") =>
            {
                schema.shift_remove("type");
                schema.shift_remove("format");
                schema.insert("anyOf".into(), json!([{ "type": number }, { "type": "string" }]));
            }
            _ => {}
        }
    }
    schema.shift_remove(units::KEYWORD);
    // Formats such as `uint32` check nothing, and Gemini refuses them.
    if schema.get("type").is_some_and(|kind| kind == "integer" || kind == "number") {
        schema.shift_remove("format");
    }
    // So it does this, and the host refuses unknown properties without it.
    if schema.contains_key("properties")
        && schema.get("additionalProperties") == Some(&false.into())
    {
        schema.shift_remove("additionalProperties");
    }
}

/// The fewest types that allow just what `kinds` do, if those are numbers and strings.
fn covering_types(kinds: &[&str]) -> Option<Vec<&'static str>> {
    let within =
        |covered: &[&str]| !kinds.is_empty() && kinds.iter().all(|kind| covered.contains(kind));
    match () {
        () if within(&["integer"]) => Some(vec!["integer"]),
        () if within(&["integer", "number"]) => Some(vec!["number"]),
        () if within(&["string"]) => Some(vec!["string"]),
        () if within(&["integer", "string"]) => Some(vec!["integer", "string"]),
        () if within(&["integer", "number", "string"]) => Some(vec!["number", "string"]),
        () => None,
    }
}

fn common_type(values: &[Value]) -> Option<&'static str> {
    let kind = type_of(values.first()?);
    values.iter().all(|value| type_of(value) == kind).then_some(kind)
}

fn has_reference(schema: &Object) -> bool {
    schema.contains_key("$ref") || schema.values().any(|part| !references(part).is_empty())
}

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(object) => {
            object.values().flat_map(references).chain(value["$ref"].as_str()).collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}
