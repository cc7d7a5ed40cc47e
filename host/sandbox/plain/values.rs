//! Between JSON and WIT values, in the forms that `schema` describes.

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasmtime::component::{Type, Val};

use super::schema::cases;

/// Takes a function's arguments or a record's fields out of `object`.
pub fn fields<'a>(
    mut object: Value,
    fields: impl Iterator<Item = (&'a str, Type)>,
) -> Result<Vec<(String, Val)>> {
    let field = |(name, ty): (&str, Type)| {
        let json = object.get_mut(name).map(Value::take).unwrap_or_default();
        Ok((name.to_owned(), from_json(json, &ty).with_context(|| format!("`{name}`"))?))
    };
    fields.map(field).collect()
}

/// `json` has passed the type's schema, so this fails only for what that leaves unsaid.
fn from_json(json: Value, ty: &Type) -> Result<Val> {
    Ok(match ty {
        Type::Bool => Val::Bool(parse(json)?),
        Type::U8 => Val::U8(parse(json)?),
        Type::S8 => Val::S8(parse(json)?),
        Type::U16 => Val::U16(parse(json)?),
        Type::S16 => Val::S16(parse(json)?),
        Type::U32 => Val::U32(parse(json)?),
        Type::S32 => Val::S32(parse(json)?),
        Type::U64 => Val::U64(parse(json)?),
        Type::S64 => Val::S64(parse(json)?),
        Type::Float32 => match parse::<f32>(json)? {
            float if float.is_finite() => Val::Float32(float),
            _ => bail!("it is too large for a 32-bit float"),
        },
        Type::Float64 => Val::Float64(parse(json)?),
        Type::Char => Val::Char(parse(json)?),
        Type::String => Val::String(parse(json)?),
        Type::List(list) => Val::List(items(json, std::iter::repeat(list.ty()))?),
        Type::Tuple(tuple) => Val::Tuple(items(json, tuple.types())?),
        Type::Record(record) => {
            Val::Record(fields(json, record.fields().map(|field| (field.name, field.ty)))?)
        }
        Type::Enum(_) => Val::Enum(parse(json)?),
        Type::Flags(_) => Val::Flags(parse(json)?),
        Type::Variant(_) => case(json, ty).map(|(name, payload)| Val::Variant(name, payload))?,
        Type::Result(_) => match case(json, ty)? {
            (name, payload) if name == "ok" => Val::Result(Ok(payload)),
            (_, payload) => Val::Result(Err(payload)),
        },
        Type::Option(_) if json.is_null() => Val::Option(None),
        Type::Option(option) => {
            let inner = option.ty();
            let json = if matches!(inner, Type::Option(_)) { json["some"].clone() } else { json };
            Val::Option(Some(from_json(json, &inner)?.into()))
        }
        _ => bail!("it has no form in JSON"),
    })
}

fn parse<T: DeserializeOwned>(json: Value) -> Result<T> {
    Ok(serde_json::from_value(json)?)
}

fn items(json: Value, types: impl Iterator<Item = Type>) -> Result<Vec<Val>> {
    let Value::Array(items) = json else { bail!("it isn't an array") };
    let item = |(index, (item, ty))| from_json(item, &ty).with_context(|| format!("item {index}"));
    items.into_iter().zip(types).enumerate().map(item).collect()
}

fn case(mut json: Value, ty: &Type) -> Result<(String, Option<Box<Val>>)> {
    let cases = cases(ty);
    let mut chosen = cases.iter().filter(|(name, payload)| {
        json.get(name).is_some_and(|given| payload.is_some() || *given == true)
    });
    let (Some((name, payload)), None) = (chosen.next(), chosen.next()) else {
        let names: Vec<_> = cases.iter().map(|(name, _)| *name).collect();
        return Err(anyhow!("give exactly one of these keys: {}", names.join(", ")));
    };
    let payload = payload.as_ref().map(|ty| from_json(json[name].take(), ty)).transpose();
    Ok((name.to_string(), payload.with_context(|| format!("`{name}`"))?.map(Box::new)))
}

pub fn to_json(value: Val) -> Value {
    let case = |name: &str, payload: Option<Box<Val>>| json!({ name: payload.map_or(true.into(), |payload| to_json(*payload)) });
    match value {
        Val::Bool(truth) => truth.into(),
        Val::U8(number) => number.into(),
        Val::S8(number) => number.into(),
        Val::U16(number) => number.into(),
        Val::S16(number) => number.into(),
        Val::U32(number) => number.into(),
        Val::S32(number) => number.into(),
        Val::U64(number) => number.into(),
        Val::S64(number) => number.into(),
        // Widening would turn 0.1 into 0.10000000149011612.
        Val::Float32(number) => float(number.to_string().parse().unwrap_or(f64::NAN)),
        Val::Float64(number) => float(number),
        Val::Char(character) => character.to_string().into(),
        Val::String(text) | Val::Enum(text) => text.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(to_json).collect(),
        Val::Record(fields) => {
            fields.into_iter().map(|(name, field)| (name, to_json(field))).collect()
        }
        Val::Flags(names) => names.into(),
        Val::Variant(name, payload) => case(&name, payload),
        Val::Result(Ok(payload)) => case("ok", payload),
        Val::Result(Err(payload)) => case("err", payload),
        Val::Option(Some(inner)) if matches!(*inner, Val::Option(_)) => case("some", Some(inner)),
        Val::Option(Some(inner)) => to_json(*inner),
        // Only `none` comes here: functions that return the other types aren't served.
        _ => Value::Null,
    }
}

/// JSON has no number for `NaN`, `inf` or `-inf`.
fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}
