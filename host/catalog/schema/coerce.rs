//! Puts sloppy arguments into the types that a schema asks for, where that loses nothing.

use std::collections::HashSet;

use serde_json::{Map, Number, Value};

use super::blank::{Verdicts, is_blank};
use super::shape::{alternatives, requires, type_of, types};
use super::units::without_unit;
use crate::numbers;
use crate::text::{did_you_mean, shorten};

/// JSON inside strings could otherwise nest deeper than the parser allows.
const MAX_DEPTH: usize = 128;

pub fn arguments(arguments: &mut Value, schema: &Value) -> Result<(), String> {
    let is_plain =
        |(name, value)| !is_blank(value) && is_plainly_right(value, &[&schema["properties"][name]]);
    if arguments.as_object().is_some_and(|arguments| arguments.iter().all(is_plain)) {
        return Ok(());
    }
    Walk { root: schema, path: Vec::new(), blanks: Verdicts::default() }.value(arguments, &[schema])
}

struct Walk<'a> {
    root: &'a Value,
    path: Vec<String>,
    blanks: Verdicts,
}

/// The types that a value may have. `None` allows any.
struct Allowed<'a>(Option<Vec<&'a str>>);

impl<'a> Allowed<'a> {
    fn by(schemas: &[&'a Value]) -> Self {
        let each: Option<Vec<_>> = schemas.iter().map(|schema| types(schema)).collect();
        Self(each.filter(|each| !each.is_empty()).map(|each| each.concat()))
    }

    fn has(&self, kind: &str) -> bool {
        self.0.as_ref().is_none_or(|allowed| allowed.iter().any(|allowed| covers(allowed, kind)))
    }

    fn number(&self, number: Number) -> Option<Value> {
        // Past 2^53, a float's digits are no longer those of the integer that was meant.
        let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 9e15);
        let as_is = Value::Number(number);
        if self.has(type_of(&as_is)) {
            return Some(as_is);
        }
        whole.filter(|_| self.has("integer")).map(|whole| (whole as i64).into())
    }

    fn convert(&self, value: &Value) -> Option<Value> {
        let as_text = || self.has("string").then(|| value.to_string().into());
        match value {
            Value::Number(number) => self.number(number.clone()).or_else(as_text),
            Value::Bool(_) => as_text(),
            Value::String(text) => self.parse(text.trim()),
            _ => None,
        }
    }

    fn parse(&self, text: &str) -> Option<Value> {
        if numbers::is_number(text) {
            return self.number(numbers::parse_exactly(text)?);
        }
        let parsed = match text {
            "True" | "TRUE" => true.into(),
            "False" | "FALSE" => false.into(),
            json if crate::json::has_too_many_values([json]) => return None,
            json => serde_json::from_str(&numbers::mark(json)).ok()?,
        };
        self.has(type_of(&parsed)).then_some(parsed)
    }
}

impl<'a> Walk<'a> {
    fn value(&mut self, value: &mut Value, schemas: &[&'a Value]) -> Result<(), String> {
        if is_plainly_right(value, schemas) {
            return Ok(());
        }
        let (written, schemas) = (schemas, self.expand(schemas));
        let allowed = Allowed::by(&schemas);
        let with_unit = |value: &Value| {
            allowed.parse(without_unit(value.as_str()?, self.path.last()?, written)?)
        };
        if let Some(digits) = numbers::marked(value) {
            *value = self.keep_digits(digits, &allowed)?;
        } else if !allowed.has(type_of(value))
            && let Some(converted) = allowed.convert(value).or_else(|| with_unit(value))
        {
            *value = converted;
        }
        let kind = type_of(value);
        let matching: Vec<_> =
            schemas.into_iter().filter(|schema| Allowed::by(&[schema]).has(kind)).collect();
        match value {
            Value::Object(object) => self.object(object, &matching),
            Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(index, item)| {
                let schema = |array: &&'a Value| {
                    array["prefixItems"]
                        .get(index)
                        .or(array["items"].get(index))
                        .unwrap_or(&array["items"])
                };
                self.inside(
                    index.to_string(),
                    item,
                    &matching.iter().map(schema).collect::<Vec<_>>(),
                )
            }),
            _ => Ok(()),
        }
    }

    fn object(
        &mut self,
        object: &mut Map<String, Value>,
        schemas: &[&'a Value],
    ) -> Result<(), String> {
        let mut absent = HashSet::new();
        for (name, value) in object.iter_mut() {
            let property = |schema: &&'a Value| {
                let other = || (!is_closed(schema)).then(|| &schema["additionalProperties"]);
                schema["properties"].get(name).or_else(other)
            };
            let properties: Vec<_> = schemas.iter().filter_map(property).collect();
            if properties.is_empty() && !schemas.is_empty() {
                return Err(self.unknown(name, schemas));
            }
            let is_optional = || !schemas.iter().any(|schema| requires(schema, name));
            let was_blank = is_blank(value);
            self.inside(name.clone(), value, &properties)?;
            if (value.is_null() || was_blank || is_blank(value))
                && is_optional()
                && self.means_absent(value, &properties)
            {
                absent.insert(name.clone());
            }
        }
        object.retain(|name, _| !absent.contains(name));
        Ok(())
    }

    /// Whether a null or a blank is only a filler, since the argument can't be that.
    fn means_absent(&mut self, filler: &Value, schemas: &[&'a Value]) -> bool {
        let choices = self.expand(schemas);
        if filler.is_null() {
            return !Allowed::by(&choices).has("null");
        }
        // Leaving it out would turn on what 0 may have been meant to turn off.
        let is_on = filler.is_number() && schemas.iter().any(|schema| schema["default"] == true);
        !is_on && !choices.is_empty() && !choices.iter().any(|it| self.blanks.may_be(filler, it))
    }

    fn inside(
        &mut self,
        step: String,
        value: &mut Value,
        schemas: &[&'a Value],
    ) -> Result<(), String> {
        if self.path.len() == MAX_DEPTH {
            return Err(format!("The arguments are nested more than {MAX_DEPTH} deep."));
        }
        self.path.push(step);
        self.value(value, schemas)?;
        self.path.pop();
        Ok(())
    }

    fn expand(&self, schemas: &[&'a Value]) -> Vec<&'a Value> {
        let mut expanded: Vec<_> =
            schemas.iter().flat_map(|schema| alternatives(schema, self.root)).collect();
        // A recursive schema reaches the same alternatives by more ways at each level.
        expanded.sort_by_key(|schema| std::ptr::from_ref(*schema));
        expanded.dedup_by(|one, other| std::ptr::eq(*one, *other));
        expanded
    }

    fn keep_digits(&self, digits: &str, allowed: &Allowed) -> Result<Value, String> {
        let exact = numbers::parse_exactly(digits);
        let as_text =
            || allowed.0.as_ref().filter(|_| allowed.has("string")).map(|_| digits.into());
        let kept = exact.clone().and_then(|number| allowed.number(number)).or_else(as_text);
        kept.or(exact.map(Value::Number)).ok_or_else(|| {
            format!(
                "`{}`: {} would lose digits as a JSON number. Send it as a string if the tool takes \
                 one, or else round it to 15 digits.",
                shorten(&self.path.join("/"), 100),
                shorten(digits, 80)
            )
        })
    }

    fn unknown(&self, name: &str, schemas: &[&Value]) -> String {
        let objects = schemas.iter().filter_map(|schema| schema["properties"].as_object());
        let known: Vec<_> = objects.flat_map(Map::keys).map(String::as_str).collect();
        let (suggestion, name) = (did_you_mean(name, known.iter().copied()), shorten(name, 100));
        match self.path.join("/").as_str() {
            "" => format!("There is no argument `{name}`.{suggestion}"),
            path => {
                format!("`{path}` has no field `{name}`, only: {}.{suggestion}", known.join(", "))
            }
        }
    }
}

/// Most values are scalars of a type that their one schema names, and need no closer look.
fn is_plainly_right(value: &Value, schemas: &[&Value]) -> bool {
    let [schema] = schemas else { return false };
    let kinds =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    !(value.is_array() || value.is_object() || numbers::marked(value).is_some())
        && kinds.iter().filter_map(Value::as_str).any(|allowed| covers(allowed, type_of(value)))
}

fn covers(allowed: &str, kind: &str) -> bool {
    allowed == kind || (allowed, kind) == ("number", "integer")
}

/// A schema that lists its properties takes no others unless it says so: a misspelt argument that is
/// ignored gives a wrong result.
fn is_closed(schema: &Value) -> bool {
    const MAY_ADD_PROPERTIES: [&str; 8] = [
        "patternProperties",
        "unevaluatedProperties",
        "dependentSchemas",
        "allOf",
        "anyOf",
        "oneOf",
        "if",
        "$ref",
    ];
    !MAY_ADD_PROPERTIES.iter().any(|keyword| schema.get(keyword).is_some())
        && schema
            .get("additionalProperties")
            .map_or(schema.get("properties").is_some(), |more| more == false)
}
