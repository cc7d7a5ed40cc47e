//! Reading a schema's structure through its references and alternatives.

use serde_json::Value;

/// References can make a short schema stand for an enormous one.
const MAX_EXPANDED_NODES: usize = 100_000;
const MAX_EXPANDED_DEPTH: usize = 100;
const MAX_ALTERNATIVES: usize = 1000;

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

/// Fails if following each reference, short of going round a cycle, gives too large a schema.
pub fn check_expansion(root: &Value) -> Result<(), String> {
    fn fits<'a>(
        node: &'a Value,
        root: &'a Value,
        above: &mut Vec<&'a Value>,
        nodes: &mut usize,
    ) -> bool {
        if above.iter().any(|outer| std::ptr::eq(*outer, node)) {
            return true;
        }
        *nodes += 1;
        above.push(node);
        let members = node.as_object().into_iter().flat_map(|object| object.values());
        let mut inner =
            members.chain(node.as_array().into_iter().flatten()).chain(target(node, root));
        let fit = *nodes <= MAX_EXPANDED_NODES
            && above.len() <= MAX_EXPANDED_DEPTH
            && inner.all(|inner| fits(inner, root, above, nodes));
        above.pop();
        fit
    }
    fits(root, root, &mut Vec::new(), &mut 0).then_some(()).ok_or_else(|| {
        format!("with its references followed, it is over {MAX_EXPANDED_NODES} values or {MAX_EXPANDED_DEPTH} levels")
    })
}
