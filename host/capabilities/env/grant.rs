use anyhow::{Context as _, Result};

use super::settings::{Needs, PluginKeys};
use crate::capabilities::{Capability, Context, Effects, Unmet};
use crate::keys::NoKeys;

/// Each variable's name and value.
pub struct Grant(pub(super) Vec<(String, String)>);

impl Capability for Grant {
    type PluginKeys = PluginKeys;
    type ServerKeys = NoKeys;
    type Needs = Needs;
    const SECRET_KEYS: &[&str] = &["env"];
    const IMPORTS: &[(&str, &str)] = &[
        ("wasi:cli/environment", r#"env = { NAME = "${NAME}" }"#),
        ("wasi:config/store", r#"env = { NAME = "${NAME}" }"#),
    ];

    fn new(keys: PluginKeys, _: &NoKeys, _: &Context) -> Result<Self> {
        let variables = keys.env.into_iter().map(|(name, value)| Ok((name.0, value.expand()?)));
        variables.collect::<Result<_>>().map(Self).context("in `env`")
    }

    fn effects(&self) -> Effects {
        Effects { reads: !self.0.is_empty(), writes: false, reaches_out: false, blocks: false }
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        vec![("sees the variable", self.0.iter().map(|(name, _)| name.clone()).collect())]
    }

    fn unmet(&self, Needs { env: mut names }: Needs) -> Vec<Unmet> {
        names.retain(|needed| self.0.iter().all(|(name, _)| name != needed));
        Vec::from_iter((!names.is_empty()).then(|| passing_on(&names)))
    }

    fn fingerprint(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// The need for these variables, which toolcrib's own of the same names would meet.
pub fn passing_on(names: &[String]) -> Unmet {
    let variable = |name: &String| {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        (name.clone(), if is_plain { format!("${{{name}}}").into() } else { "VALUE".into() })
    };
    let what =
        format!("the variable{} {}", if names.len() > 1 { "s" } else { "" }, names.join(", "));
    Unmet::new(what, "env", toml::Value::Table(names.iter().map(variable).collect()).to_string())
}
