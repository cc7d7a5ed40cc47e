//! A component that has never heard of toolcrib, made to list and answer as a plugin does.

mod docs;
mod exports;
mod schema;
mod values;

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use wasmtime::Store;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Instance, Val};

pub use self::docs::Docs;
use self::exports::{Member, members, tool_names};
use self::schema::Schemas;
use super::{Content, Lists, Reply, Request, Stop, incompatible};
use crate::capabilities::State;

pub struct Plain {
    pub lists: Lists,
    /// By their tools' names.
    functions: HashMap<String, (ComponentExportIndex, ComponentFunc)>,
}

impl Plain {
    pub fn new(component: &Component, docs: &[u8]) -> Result<Self> {
        let (engine, ty, docs) =
            (component.engine(), component.component_type(), Docs::parse(docs));
        let exports = members(engine, ty.exports(engine));
        let mut schemas = Schemas::default();
        // A world's own types count as imports.
        for member in exports.iter().chain(&members(engine, ty.imports(engine))) {
            if let ComponentItem::Type(ty) = &member.item
                && let Some(docs) = docs.named_type(member.short_interface(), &member.name)
            {
                schemas.document(ty.clone(), docs);
            }
        }

        let (mut served, mut skipped) = (Vec::new(), Vec::new());
        for member in &exports {
            let ComponentItem::ComponentFunc(function) = &member.item else { continue };
            match input_schema(function, &schemas) {
                Ok(schema) => served.push((member, function, schema)),
                Err(why) => skipped.push(format!("`{}` is skipped: it {why}", member.name)),
            }
        }
        if served.is_empty() {
            let exports: Vec<_> = ty.exports(engine).map(|(name, _)| name).collect();
            return Err(incompatible::without_tools(&exports, &skipped));
        }

        let names = tool_names(&served.iter().map(|(member, ..)| *member).collect::<Vec<_>>());
        let (mut tools, mut functions) = (Vec::new(), HashMap::new());
        for ((member, function, schema), name) in served.into_iter().zip(names) {
            let description = docs.function(member.short_interface(), &member.name);
            let description =
                description.map_or_else(|| format!("Calls `{}`.", member.name), Into::into);
            tools.push(json!({ "name": name, "description": description, "inputSchema": schema }));
            // The catalog reports a name that is still taken, and serves the first.
            functions.entry(name).or_insert((index_of(member, component)?, function.clone()));
        }
        let tools = Some(json!({ "tools": tools }).to_string());
        Ok(Self { lists: Lists { tools, skipped, ..Lists::default() }, functions })
    }

    pub async fn call(
        &self,
        store: &mut Store<State>,
        instance: Instance,
        request: &Request,
    ) -> Result<Result<Reply, Stop>> {
        let (index, ty) = self.functions.get(&request.name).context("no such tool")?;
        let arguments = match values::fields(serde_json::from_str(&request.arguments)?, ty.params())
        {
            Ok(named) => named.into_iter().map(|(_, value)| value).collect::<Vec<_>>(),
            Err(fault) => return Ok(Err(Stop::Error(format!("Bad argument {fault:#}.")))),
        };
        let function = instance.get_func(&mut *store, index).context("no such export")?;
        let mut results = vec![Val::Bool(false); ty.results().len()];
        function.call_async(store, &arguments, &mut results).await?;
        Ok(outcome(results.pop()))
    }
}

fn input_schema(function: &ComponentFunc, schemas: &Schemas) -> Result<Value, String> {
    let schema = schemas.object(function.params()).map_err(|what| format!("takes {what}"))?;
    for ty in function.results() {
        schemas.of(&ty).map_err(|what| format!("returns {what}"))?;
    }
    Ok(schema)
}

fn index_of(member: &Member, component: &Component) -> Result<ComponentExportIndex> {
    let interface =
        member.interface.as_deref().and_then(|name| component.get_export_index(None, name));
    component.get_export_index(interface.as_ref(), member.name.as_str()).context("no such export")
}

fn outcome(result: Option<Val>) -> Result<Reply, Stop> {
    let (text, structured) = match result {
        Some(Val::Result(Ok(value))) => return outcome(value.map(|value| *value)),
        Some(Val::Result(Err(error))) => {
            let error = error.map(|error| as_text(*error).0).filter(|text| !text.is_empty());
            return Err(Stop::Error(error.unwrap_or("It failed, and gave no reason.".to_owned())));
        }
        Some(value) => as_text(value),
        None => ("Done.".to_owned(), None),
    };
    Ok(Reply { content: vec![Content::Text(text)], structured })
}

/// The text, and the same as structured content where MCP allows that.
fn as_text(value: Val) -> (String, Option<String>) {
    match value {
        Val::String(text) => (text, None),
        Val::Option(Some(inner)) if matches!(*inner, Val::String(_)) => as_text(*inner),
        value => {
            let json = values::to_json(value);
            let text = json.to_string();
            let structured = (json.is_object() && !has_long_integer(&json)).then(|| text.clone());
            (text, structured)
        }
    }
}

/// Clients in JavaScript would round it as they parsed structured content. In text it is safe.
fn has_long_integer(json: &Value) -> bool {
    match json {
        Value::Number(number) => number.as_i128().is_some_and(|whole| whole.abs() > 1 << 53),
        Value::Array(items) => items.iter().any(has_long_integer),
        Value::Object(fields) => fields.values().any(has_long_integer),
        _ => false,
    }
}
