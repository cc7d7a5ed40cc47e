//! From WIT types to JSON Schemas, in the plain subset that model APIs take wherever that can be done.

use serde_json::{Value, json};
use wasmtime::component::Type;

/// What kind of value has no form in JSON.
pub type Unsupported = &'static str;

#[derive(Default)]
pub struct Schemas<'a> {
    /// A function's type names no other types, so their comments are found by their shape.
    documented: Vec<(Type, &'a Value)>,
}

impl<'a> Schemas<'a> {
    pub fn document(&mut self, ty: Type, docs: &'a Value) {
        let has_items =
            matches!(ty, Type::Record(_) | Type::Variant(_) | Type::Enum(_) | Type::Flags(_));
        if has_items && Self::default().of(&ty).is_ok() {
            self.documented.push((ty, docs));
        }
    }

    /// Of a function's parameters or a record's fields.
    pub fn object<'n>(
        &self,
        fields: impl Iterator<Item = (&'n str, Type)>,
    ) -> Result<Value, Unsupported> {
        let (mut properties, mut required) = (json!({}), Vec::new());
        for (name, ty) in fields {
            properties[name] = self.of(&ty)?;
            required.extend((!matches!(ty, Type::Option(_))).then_some(name));
        }
        Ok(json!({ "type": "object", "properties": properties, "required": required }))
    }

    pub fn of(&self, ty: &Type) -> Result<Value, Unsupported> {
        let mut schema = self.bare(ty)?;
        if let Some((_, docs)) = self.documented.iter().find(|(known, _)| known == ty) {
            describe(&mut schema, docs["docs"].as_str());
            for (item, text) in docs["items"].as_object().into_iter().flatten() {
                let text = text.as_str();
                match schema.get_mut("properties").and_then(|fields| fields.get_mut(item)) {
                    Some(field) => describe(field, text),
                    None => describe(&mut schema, text.map(|text| format!("{item}: {text}"))),
                }
            }
        }
        Ok(schema)
    }

    fn bare(&self, ty: &Type) -> Result<Value, Unsupported> {
        let within =
            |min: i64, max: i64| json!({ "type": "integer", "minimum": min, "maximum": max });
        let one_of = |names: Vec<&str>| json!({ "type": "string", "enum": names });
        Ok(match ty {
            Type::Bool => json!({ "type": "boolean" }),
            Type::U8 => within(0, u8::MAX.into()),
            Type::S8 => within(i8::MIN.into(), i8::MAX.into()),
            Type::U16 => within(0, u16::MAX.into()),
            Type::S16 => within(i16::MIN.into(), i16::MAX.into()),
            // Ten-digit bounds would only cost tokens. `values` enforces them.
            Type::U32 | Type::U64 => json!({ "type": "integer", "minimum": 0 }),
            Type::S32 | Type::S64 => json!({ "type": "integer" }),
            Type::Float32 | Type::Float64 => json!({ "type": "number" }),
            Type::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
            Type::String => json!({ "type": "string" }),
            Type::List(list) => json!({ "type": "array", "items": self.of(&list.ty())? }),
            Type::Record(record) => {
                self.object(record.fields().map(|field| (field.name, field.ty)))?
            }
            Type::Tuple(tuple) => self.tuple(tuple.types())?,
            Type::Enum(cases) => one_of(cases.names().collect()),
            Type::Flags(flags) => {
                json!({ "type": "array", "items": one_of(flags.names().collect()) })
            }
            Type::Variant(_) | Type::Result(_) => self.variant(cases(ty))?,
            Type::Option(option) => {
                let some = match option.ty() {
                    inner @ Type::Option(_) => self.object([("some", inner)].into_iter())?,
                    inner => self.of(&inner)?,
                };
                json!({ "anyOf": [some, { "type": "null" }] })
            }
            Type::Own(_) | Type::Borrow(_) => return Err("a resource, which can't outlive a call"),
            Type::Future(_)
            | Type::Stream(_)
            | Type::ErrorContext
            | Type::Map(_)
            | Type::FixedLengthList(_) => return Err("a type from after WASI 0.2"),
        })
    }

    fn tuple(&self, types: impl Iterator<Item = Type>) -> Result<Value, Unsupported> {
        let items = types.map(|ty| self.of(&ty)).collect::<Result<Vec<_>, _>>()?;
        // OpenAI refuses an array without `items`.
        let mut schema = json!({ "type": "array", "items": {}, "minItems": items.len(), "maxItems": items.len() });
        match &items[..] {
            [first, rest @ ..] if rest.iter().all(|item| item == first) => {
                schema["items"] = first.clone();
            }
            _ => schema["prefixItems"] = items.into(),
        }
        Ok(schema)
    }

    /// A property for each case needs no `oneOf`, which Gemini and Ollama refuse.
    fn variant(&self, cases: Vec<(&str, Option<Type>)>) -> Result<Value, Unsupported> {
        let mut properties = json!({});
        for (name, payload) in cases {
            properties[name] =
                payload.map_or(Ok(json!({ "type": "boolean" })), |ty| self.of(&ty))?;
        }
        Ok(
            json!({ "type": "object", "description": "Give exactly one key.", "properties": properties }),
        )
    }
}

/// Those of a variant or a result, each with the type that it carries.
pub fn cases(ty: &Type) -> Vec<(&str, Option<Type>)> {
    match ty {
        Type::Variant(variant) => variant.cases().map(|case| (case.name, case.ty)).collect(),
        Type::Result(result) => vec![("ok", result.ok()), ("err", result.err())],
        _ => Vec::new(),
    }
}

fn describe(schema: &mut Value, more: Option<impl AsRef<str>>) {
    let Some(more) = more else { return };
    let before = schema["description"].as_str().unwrap_or_default();
    schema["description"] = format!("{before}\n{}", more.as_ref()).trim().into();
}
