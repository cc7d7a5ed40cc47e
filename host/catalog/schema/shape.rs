//! Reading a schema's structure through its references and alternatives.

use serde_json::Value;

/// References can make a short schema stand for an enormous one.
const MAX_EXPANDED_NODES: usize = 100_000;
const MAX_EXPANDED_DEPTH: usize = 100;
const MAX_ALTERNATIVES: usize = 1000;
const ON_SAME_VALUE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

pub fn target<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?)
}

pub fn requires(schema: &Value, property: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|name| name == property))
}

/// The types that `schema` itself allows, or `None` if it doesn't say.
pub fn types(schema: &Value) -> Option<Vec<&str>> {
    match (&schema["type"], schema["enum"].as_array(), schema.get("const")) {
        (Value::String(name), ..) => Some(vec![name]),
        (Value::Array(names), ..) => Some(names.iter().filter_map(Value::as_str).collect()),
        (_, Some(values), _) => Some(values.iter().map(type_of).collect()),
        (_, _, value) => Some(vec![type_of(value?)]),
    }
}

pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The schemas of which a value has to match one. Each has a type, or says nothing of types.
pub fn alternatives<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let (mut found, mut pending) = (Vec::new(), vec![schema]);
    for _ in 0..MAX_ALTERNATIVES {
        let Some(schema) = pending.pop() else { return found };
        let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
        let only_part = schema["allOf"].as_array().filter(|parts| parts.len() == 1);
        match (target(schema, root), choices.or(only_part)) {
            _ if types(schema).is_some() || schema.get("properties").is_some() => {
                found.push(schema)
            }
            (Some(target), _) => pending.push(target),
            (_, Some(choices)) => pending.extend(choices),
            _ => found.push(schema),
        }
    }
    vec![&Value::Bool(true)]
}

/// Fails if following each reference, short of going round a cycle, gives too large a schema, or if
/// a cycle never steps into a part of the value. On those, the validator takes exponential time.
pub fn check_expansion(root: &Value) -> Result<(), String> {
    Expansion { root, above: Vec::new(), nodes: 0 }.visit(root, 0)
}

struct Expansion<'a> {
    root: &'a Value,
    above: Vec<&'a Value>,
    nodes: usize,
}

impl<'a> Expansion<'a> {
    /// From the index `same_from` on, the nodes above apply to the same value as `node` does.
    fn visit(&mut self, node: &'a Value, same_from: usize) -> Result<(), String> {
        match self.above.iter().position(|outer| std::ptr::eq(*outer, node)) {
            Some(index) if index < same_from => return Ok(()),
            Some(_) => {
                return Err(
                    "a `$ref` leads back to itself, with no property or item between".into()
                );
            }
            None => self.above.push(node),
        }
        self.nodes += 1;
        if self.nodes > MAX_EXPANDED_NODES || self.above.len() > MAX_EXPANDED_DEPTH {
            return Err(format!(
                "with its references followed, it is over {MAX_EXPANDED_NODES} values or {MAX_EXPANDED_DEPTH} levels"
            ));
        }
        for (key, member) in node.as_object().into_iter().flatten() {
            let is_same = ON_SAME_VALUE.contains(&key.as_str());
            self.visit(member, if is_same { same_from } else { self.above.len() })?;
        }
        for inner in node.as_array().into_iter().flatten().chain(target(node, self.root)) {
            self.visit(inner, same_from)?;
        }
        self.above.pop();
        Ok(())
    }
}
