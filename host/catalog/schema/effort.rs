//! Whether the validator can be asked what is wrong with a value.
//!
//! It collects every fault of every alternative before it gives the first. Under a recursive `anyOf`,
//! their number doubles with each level of the value.

use serde_json::Value;

use super::shape::target;

const MAX_VISITS: usize = 100_000;

/// Counts the pairs of a part of the schema and a part of the value that the validator may visit.
pub fn can_explain(root: &Value, value: &Value) -> bool {
    let (mut pairs, mut next) = (vec![(root, value)], 0);
    while let Some(&(schema, value)) = pairs.get(next) {
        next += 1;
        for (keyword, part) in schema.as_object().into_iter().flatten() {
            let room = MAX_VISITS - pairs.len();
            let mut add = |more: &mut dyn Iterator<Item = _>| pairs.extend(more.take(room));
            match keyword.as_str() {
                "$ref" | "$dynamicRef" | "$recursiveRef" => match target(schema, root) {
                    Some(target) if keyword == "$ref" => pairs.push((target, value)),
                    _ => return false,
                },
                "not" | "if" | "then" | "else" => pairs.push((part, value)),
                "allOf" | "anyOf" | "oneOf" | "dependentSchemas" | "dependencies" => {
                    add(&mut members(part).map(|part| (part, value)))
                }
                "properties" | "additionalProperties" => {
                    let fields = value.as_object().into_iter().flatten();
                    add(&mut fields.map(|(name, field)| match schema["properties"].get(name) {
                        Some(own) if keyword == "properties" => (own, field),
                        None if keyword != "properties" => (part, field),
                        _ => (&Value::Null, field),
                    }))
                }
                "patternProperties" => add(&mut members(part)
                    .flat_map(|part| members(value).map(move |field| (part, field)))),
                "prefixItems" | "items" if part.is_array() => {
                    add(&mut members(part).zip(members(value)))
                }
                "items"
                | "additionalItems"
                | "contains"
                | "propertyNames"
                | "unevaluatedItems"
                | "unevaluatedProperties" => add(&mut members(value).map(|item| (part, item))),
                _ => {}
            }
            if pairs.len() >= MAX_VISITS {
                return false;
            }
        }
    }
    true
}

fn members(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(|object| object.values());
    fields.chain(value.as_array().into_iter().flatten())
}
