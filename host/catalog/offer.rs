//! What one plugin offers under its settings: the names, modes and hints that clients see.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::build::Build;
use super::listing::Item;
use super::schema::Schema;
use crate::capabilities::{Access, Unmet, remedy};
use crate::config::{PluginConfig, ToolMode, is_portable_name};
use crate::sandbox::Interface;
use crate::text::{did_you_mean, nearest, shorten};

/// A build, with the settings that it runs under.
pub struct Plugin {
    pub config: Arc<PluginConfig>,
    pub build: Arc<Build>,
    /// Calls that hold write access start in the order that they came in.
    pub write_turn: Arc<Mutex<()>>,
}

/// A tool, resource or prompt of a plugin.
#[derive(Clone)]
pub struct Offer {
    pub plugin: Arc<Plugin>,
    pub interface: Interface,
    /// What clients ask for: a name, or a resource's URI or template.
    pub key: String,
    pub withheld: Option<Withheld>,
    position: usize,
}

/// Why an offer isn't served.
#[derive(Clone)]
pub enum Withheld {
    TurnedOff,
    /// `tools` restricts this name, which matches no tool and is closest to this one.
    Misspelt(String),
    /// Resources or prompts are off, and this line would offer them.
    NotOffered(&'static str),
    LacksGrant(Unmet),
}

/// Every item that has a usable name, and what the operator should hear about.
pub type Offers = (Vec<Offer>, Vec<String>);

impl Plugin {
    pub fn offers(self: Arc<Self>) -> Offers {
        let (offers, mut problems) = self.named_offers();
        problems.extend(self.stray_tool_settings());
        // The bundled plugins are expected to run with only some of their tools granted.
        if self.config.source.path().is_some() {
            let unmet = self.unmet_requirements().into_iter().map(|unmet| self.advice(&unmet));
            problems.extend(unmet.map(|advice| format!("not all of it is served. {advice}")));
        }
        (offers, problems)
    }

    /// The same, without the problems that its settings cause.
    pub fn named_offers(self: &Arc<Self>) -> Offers {
        let (mut offers, mut problems) = (Vec::new(), self.build.listing.problems.clone());
        for (position, &(interface, ref item)) in self.build.listing.items.iter().enumerate() {
            let key =
                item.uri.as_ref().map_or_else(|| self.served_name(item), |uri| uri.text.clone());
            if item.uri.is_none() && (item.name.is_empty() || !is_portable_name(&key)) {
                problems.push(format!(
                    "{} {:?} isn't served: clients refuse a name unless it has at most 64 letters, digits, `_` and `-`",
                    interface.noun(),
                    shorten(&key, 100)
                ));
                continue;
            }
            let withheld = self.reason_to_withhold(interface, item);
            offers.push(Offer { plugin: self.clone(), interface, key, withheld, position });
        }
        (offers, problems)
    }

    fn served_name(&self, item: &Item) -> String {
        if self.config.prefix {
            format!("{}__{}", self.config.name, item.name)
        } else {
            item.name.clone()
        }
    }

    fn tools(&self) -> impl Iterator<Item = &str> + Clone {
        let tools =
            self.build.listing.items.iter().filter(|(interface, _)| *interface == Interface::Tools);
        tools.map(|(_, tool)| tool.name.as_str())
    }

    fn reason_to_withhold(&self, interface: Interface, item: &Item) -> Option<Withheld> {
        let lacks_grant = || self.missing_grant(item).map(Withheld::LacksGrant);
        let (setting, chosen) = match interface {
            Interface::Tools if self.config.mode(&item.name) == ToolMode::Off => {
                return Some(Withheld::TurnedOff);
            }
            Interface::Tools | Interface::Completions => {
                return lacks_grant().or_else(|| self.misspelt_guard(&item.name));
            }
            Interface::Resources => ("resources = true", self.config.resources),
            Interface::Prompts => ("prompts = true", self.config.prompts),
        };
        // A resource or a prompt could do what a guarded tool does.
        let unguarded = || {
            self.tools().all(|tool| {
                self.config.mode(tool) == ToolMode::On && self.misspelt_guard(tool).is_none()
            })
        };
        if !chosen.unwrap_or_else(unguarded) {
            return Some(Withheld::NotOffered(setting));
        }
        lacks_grant()
    }

    fn missing_grant(&self, item: &Item) -> Option<Unmet> {
        self.config.grants.unmet(&item.needs()).ok()?.into_iter().next()
    }

    /// What keeps some of its items from being served.
    pub fn unmet_requirements(&self) -> Vec<Unmet> {
        let items = self.build.listing.items.iter();
        let mut unmet = Vec::from_iter(items.filter_map(|(_, item)| self.missing_grant(item)));
        unmet.dedup();
        unmet
    }

    /// What it says that it needs, and isn't granted.
    pub fn unmet_needs(&self) -> Vec<Unmet> {
        let needs = self.build.listing.needs.iter();
        needs.flat_map(|needs| self.config.grants.unmet(needs)).flatten().collect()
    }

    pub fn advice(&self, unmet: &Unmet) -> String {
        let advice =
            format!("It needs {}. {}", unmet.what, remedy(&self.config.name, &unmet.line()));
        match self.config.source.is_bundled("fs") {
            true => format!("{advice} `--{} FOLDER` does the same.", unmet.key),
            false => advice,
        }
    }

    fn stray_settings(&self) -> impl Iterator<Item = (&String, &ToolMode)> {
        self.config
            .tools
            .iter()
            .filter(|(name, _)| *name != "*" && !self.tools().any(|tool| tool == *name))
    }

    /// A typo must not leave the tool that was meant unguarded.
    fn misspelt_guard(&self, tool: &str) -> Option<Withheld> {
        let mut guards = self.stray_settings().filter(|(_, mode)| **mode != ToolMode::On);
        let applies = |meant: &str| {
            !self.config.tools.contains_key(meant)
                && (meant == tool || self.config.guards_of(tool).contains(&meant))
        };
        let (name, _) =
            guards.find(|(name, _)| nearest(name, self.tools()).is_some_and(applies))?;
        Some(Withheld::Misspelt(name.clone()))
    }

    fn stray_tool_settings(&self) -> impl Iterator<Item = String> {
        self.stray_settings().map(|(name, _)| {
            format!(
                "`tools` sets `{name}`, which matches no tool.{}",
                did_you_mean(name, self.tools())
            )
        })
    }
}

impl Offer {
    pub fn item(&self) -> &Item {
        &self.plugin.build.listing.items[self.position].1
    }

    pub fn why_withheld(&self) -> Option<String> {
        let plugin = &self.plugin.config.name;
        Some(match self.withheld.as_ref()? {
            Withheld::TurnedOff => format!("It is turned off by `tools` under [plugins.{plugin}]."),
            Withheld::Misspelt(name) => format!(
                "`tools` under [plugins.{plugin}] restricts `{name}`, which matches no tool and may mean this one. The operator can correct or remove it."
            ),
            Withheld::NotOffered(line) => remedy(plugin, line),
            Withheld::LacksGrant(unmet) => self.plugin.advice(unmet),
        })
    }

    pub fn mode(&self) -> ToolMode {
        match self.interface {
            Interface::Tools => self.plugin.config.mode(&self.item().name),
            _ => ToolMode::On,
        }
    }

    /// Clients approve calls on the strength of `readOnlyHint`, so the claim is enforced.
    pub fn access(&self) -> Access {
        let claims_read_only = self.item().annotations.read_only_hint == Some(true);
        let writes = self.interface == Interface::Tools
            && !claims_read_only
            && self.plugin.config.grants.allow(|effects| effects.writes);
        if writes { Access::ReadWrite } else { Access::ReadOnly }
    }

    pub fn is_template(&self) -> bool {
        self.item().uri.as_ref().is_some_and(|uri| uri.is_template())
    }

    /// Its entry in MCP's list.
    pub fn describe(&self) -> Value {
        let item = self.item();
        let schema = item.input_schema.portable();
        let mut entry = json!({ "name": self.plugin.served_name(item), "title": item.title, "description": item.description });
        match self.interface {
            Interface::Tools | Interface::Completions => {
                entry["inputSchema"] = schema.clone();
                entry["outputSchema"] =
                    json!(item.output_schema.as_ref().map(Schema::as_object_schema));
                entry["annotations"] = self.hints();
            }
            Interface::Resources => {
                entry[if self.is_template() { "uriTemplate" } else { "uri" }] =
                    self.key.as_str().into();
                entry["mimeType"] = json!(item.mime_type);
            }
            Interface::Prompts => {
                let arguments = Schema::properties(schema).map(|(name, property, required)| {
                    without_nulls(json!({ "name": name, "description": property["description"].as_str(), "required": required }))
                });
                entry["arguments"] = arguments.collect();
            }
        }
        without_nulls(entry)
    }

    fn hints(&self) -> Value {
        let open_world = self.plugin.config.grants.allow(|effects| effects.reaches_out);
        let read_only = self.access() == Access::ReadOnly && !open_world;
        let claims = &self.item().annotations;
        without_nulls(json!({
            "readOnlyHint": read_only,
            "destructiveHint": claims.destructive_hint.filter(|_| !read_only),
            "idempotentHint": claims.idempotent_hint.filter(|_| !read_only),
            "openWorldHint": open_world,
        }))
    }
}

fn without_nulls(mut object: Value) -> Value {
    if let Some(object) = object.as_object_mut() {
        object.retain(|_, value| !value.is_null());
    }
    object
}
