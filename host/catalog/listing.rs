//! What a plugin says that it offers, parsed and vetted.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::schema::Schema;
use super::uri::UriPattern;
use crate::capabilities::Grants;
use crate::sandbox::{Interface, Lists};
use crate::text::shorten;

const MAX_LIST_BYTES: usize = 4 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    pub items: Vec<(Interface, Item)>,
    /// What it asks to be granted. Each capability reads its own keys of this object.
    pub needs: Option<Value>,
    /// Why other items were left out.
    pub problems: Vec<String>,
}

/// A tool, resource or prompt.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: Schema,
    pub output_schema: Option<Schema>,
    #[serde(default)]
    pub annotations: Annotations,
    #[serde(default)]
    pub requires: Vec<String>,
    pub uri: Option<UriPattern>,
    pub mime_type: Option<String>,
}

/// The plugin's claims. `openWorldHint` isn't read, since the grants decide it.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Annotations {
    pub read_only_hint: Option<bool>,
    pub destructive_hint: Option<bool>,
    pub idempotent_hint: Option<bool>,
}

impl Listing {
    pub fn parse(lists: Lists) -> Result<Self> {
        #[derive(Deserialize)]
        struct ToolList {
            tools: Vec<Value>,
            needs: Option<Value>,
        }
        let ToolList { tools, needs } = parse_list(&lists.tools.unwrap_or_default(), "tools")?;
        let unmet = needs.as_ref().map(|needs| Grants::none("").unmet(needs));
        unmet.transpose().context("its list of tools is malformed")?;
        let mut listing = Self { needs, problems: lists.skipped, ..Self::default() };
        listing.add(Interface::Tools, tools);
        if let Some(json) = lists.resources {
            listing.add(Interface::Resources, parse_list(&json, "resources")?);
        }
        if let Some(json) = lists.prompts {
            listing.add(Interface::Prompts, parse_list(&json, "prompts")?);
        }
        Ok(listing)
    }

    fn add(&mut self, interface: Interface, entries: Vec<Value>) {
        let mut names = std::collections::HashSet::new();
        for entry in entries {
            let name = entry["name"].as_str().unwrap_or_default().to_owned();
            let vetted = match names.insert(name.clone()) {
                true => serde_json::from_value(entry)
                    .map_err(|error| error.to_string())
                    .and_then(|item: Item| item.vet(interface).map(|()| item)),
                false => Err("it is listed twice, and only the first is served".to_owned()),
            };
            match vetted {
                Ok(item) => self.items.push((interface, item)),
                Err(fault) => {
                    let (name, fault) = (shorten(&name, 100), shorten(&fault, 500));
                    self.problems.push(format!("{} {name:?}: {fault}", interface.noun()));
                }
            }
        }
    }
}

fn parse_list<T: serde::de::DeserializeOwned>(json: &str, what: &str) -> Result<T> {
    ensure!(json.len() <= MAX_LIST_BYTES, "its list of {what} is over the limit of 4 MiB");
    serde_json::from_str(json).with_context(|| format!("its list of {what} is malformed"))
}

impl Item {
    /// Its `requires`, in the form of a plugin's `needs`.
    pub fn needs(&self) -> Value {
        self.requires.iter().map(|name| (name, true)).collect()
    }

    fn vet(&self, interface: Interface) -> Result<(), String> {
        if (interface == Interface::Resources) != self.uri.is_some() {
            return Err("every resource has a `uri`, and nothing else does".to_owned());
        }
        let is_known = |name: &String| {
            Grants::none("").unmet(&json!({ name: true })).is_ok_and(|it| !it.is_empty())
        };
        if let Some(unknown) = self.requires.iter().find(|name| !is_known(name)) {
            return Err(format!(
                "it requires `{unknown}`, which isn't a need such as `read` or `gpu`"
            ));
        }
        self.input_schema
            .vet()
            .map_err(|fault| format!("its inputSchema can't be used: {fault}"))?;
        if let Some(schema) = &self.output_schema {
            schema.vet().map_err(|fault| format!("its outputSchema can't be used: {fault}"))?;
        }
        Ok(())
    }
}
