//! Schemas and arguments, built from the input's bytes: the portable form of a schema takes what the
//! original takes, and coercion never spoils arguments that were right.

#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Map, Value, json};
use toolcrib::parsers::{Schema, mark};

const NAMES: [&str; 3] = ["a", "b", "c"];
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "null", "array", "object"];
const REFERENCES: [&str; 5] = ["#/$defs/a", "#/$defs/b", "#", "#/properties/a", "#/$defs/a/items"];
const SCALARS: &str = r#"[null, true, 0, 1, -7, 1.0, 1.5, 1.10, 1e400, 18446744073709551616, "", "a",
    "1", " 2.0", "1e400", "True", "null", "[1.10]", "{\"a\": \"1\"}"]"#;

thread_local! {
    static MARKED: Vec<Value> = serde_json::from_str(&mark(SCALARS)).unwrap();
}

fn several<T>(
    input: &mut Unstructured,
    mut one: impl FnMut(&mut Unstructured) -> Result<T>,
) -> Result<Vec<T>> {
    (0..input.int_in_range(1..=3)?).map(|_| one(input)).collect()
}

fn named(values: Vec<Value>) -> Value {
    NAMES.into_iter().zip(values).collect()
}

fn value(input: &mut Unstructured, depth: u8) -> Result<Value> {
    let inner = |input: &mut Unstructured| value(input, depth - 1);
    Ok(match input.int_in_range(0..=3)? {
        2 if depth > 0 => several(input, inner)?.into(),
        3 if depth > 0 => named(several(input, inner)?),
        _ => MARKED.with(|scalars| input.choose(scalars).cloned())?,
    })
}

fn schema(input: &mut Unstructured, depth: u8) -> Result<Value> {
    let inner = |input: &mut Unstructured| schema(input, depth - 1);
    let kind = |input: &mut Unstructured| input.choose(&TYPES).copied();
    let mut schema = Map::new();
    for _ in 0..input.int_in_range(0..=3)? {
        let (keyword, value) = match input.int_in_range(0..=if depth > 0 { 14 } else { 9 })? {
            0 => ("type", kind(input)?.into()),
            1 => ("type", several(input, kind)?.into()),
            2 => ("enum", several(input, |input| value(input, 0))?.into()),
            3 => (*input.choose(&["const", "default"])?, value(input, 0)?),
            4 => (*input.choose(&["title", "description", "format"])?, "x".into()),
            5 => (*input.choose(&["minimum", "maxLength", "maxItems"])?, 1.into()),
            6 => ("required", json!([input.choose(&NAMES)?])),
            7 => ("additionalProperties", input.arbitrary::<bool>()?.into()),
            8 | 9 => ("$ref", (*input.choose(&REFERENCES)?).into()),
            10 => (*input.choose(&["items", "additionalProperties"])?, inner(input)?),
            11 | 12 => ("properties", named(several(input, inner)?)),
            _ => (
                *input.choose(&["anyOf", "oneOf", "allOf", "prefixItems"])?,
                several(input, inner)?.into(),
            ),
        };
        schema.insert(keyword.into(), value);
    }
    Ok(schema.into())
}

fn check(input: &mut Unstructured) -> Result<()> {
    let arguments = named(several(input, |input| value(input, 2))?);
    let mut root = schema(input, 1)?;
    root["type"] = "object".into();
    root["properties"] = named(several(input, |input| schema(input, 3))?);
    root["$defs"] = named(vec![schema(input, 2)?, schema(input, 2)?]);
    let original = Schema::new(root);
    if original.vet().is_err() {
        return Ok(());
    }
    let portable = Schema::new(original.portable().clone());
    let case = || format!("{arguments}\n{}\n{}", original.json, portable.json);
    assert_eq!(portable.vet(), Ok(()), "{}", case());

    let (rules, given) = (original.json.to_string(), arguments.to_string());
    let [is_right, looks_right] = [&original, &portable].map(|it| it.check(&arguments).is_ok());
    // On purpose, it merges `oneOf` as `anyOf`, and leaves unknown properties to the host.
    if !rules.contains("oneOf") && !rules.contains(r#""additionalProperties":false"#) {
        assert!(is_right || !looks_right, "{}", case());
    }
    // Also on purpose, it has null left out.
    if !given.contains("null") && !rules.contains("oneOf") {
        assert!(looks_right || !is_right, "{}", case());
    }
    match original.check_arguments(arguments.clone()) {
        Ok(coerced) => assert!(!coerced.to_string().contains('\u{fdd0}'), "{}", case()),
        Err(fault) => {
            let is_stricter =
                ["has no field", "is no argument"].iter().any(|it| fault.contains(it));
            assert!(!is_right || is_stricter || given.contains('\u{fdd0}'), "{fault}\n{}", case());
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap());
