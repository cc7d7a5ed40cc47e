//! What a plugin says that it offers, parsed and vetted.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::schema::Schema;
use super::uri::UriPattern;
use crate::capabilities::http::Origin;
use crate::sandbox::{Interface, Lists};
use crate::text::shorten;

const MAX_LIST_BYTES: usize = 4 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    pub items: Vec<(Interface, Item)>,
    /// `None` when the plugin doesn't say.
    pub needs: Option<Needs>,
    /// Why other items were left out.
    pub problems: Vec<String>,
}

/// What a plugin asks to be granted.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    pub read: bool,
    pub write: bool,
    pub gpu: bool,
    pub env: Vec<String>,
    pub http: Vec<String>,
}

impl Needs {
    /// Those of `http` that are well formed.
    pub fn origins(&self) -> Vec<Origin> {
        self.http.iter().filter_map(|origin| origin.clone().try_into().ok()).collect()
    }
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
    pub requires: Vec<Requirement>,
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

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Requirement {
    Read,
    Write,
    Gpu,
}

type Vet = fn(&Item, Interface) -> Result<(), String>;

impl Listing {
    pub fn parse(lists: Lists) -> Result<Self> {
        Self::parse_with(lists, Item::vet)
    }

    /// For the bundled plugins, whose lists the tests have vetted.
    pub fn parse_vetted(lists: Lists) -> Result<Self> {
        Self::parse_with(lists, |_, _| Ok(()))
    }

    fn parse_with(lists: Lists, vet: Vet) -> Result<Self> {
        #[derive(Deserialize)]
        struct ToolList {
            tools: Vec<Value>,
            needs: Option<Needs>,
        }
        let ToolList { tools, needs } = parse_list(&lists.tools.unwrap_or_default(), "tools")?;
        let mut listing = Self { needs, problems: lists.skipped, ..Self::default() };
        listing.add(Interface::Tools, tools, vet);
        if let Some(json) = lists.resources {
            listing.add(Interface::Resources, parse_list(&json, "resources")?, vet);
        }
        if let Some(json) = lists.prompts {
            listing.add(Interface::Prompts, parse_list(&json, "prompts")?, vet);
        }
        Ok(listing)
    }

    fn add(&mut self, interface: Interface, entries: Vec<Value>, vet: Vet) {
        let mut names = std::collections::HashSet::new();
        for entry in entries {
            let name = entry["name"].as_str().unwrap_or_default().to_owned();
            let vetted = match names.insert(name.clone()) {
                true => serde_json::from_value(entry)
                    .map_err(|error| error.to_string())
                    .and_then(|item| vet(&item, interface).map(|()| item)),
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
    fn vet(&self, interface: Interface) -> Result<(), String> {
        if (interface == Interface::Resources) != self.uri.is_some() {
            return Err("every resource has a `uri`, and nothing else does".to_owned());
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
