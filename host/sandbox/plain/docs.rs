//! A component's doc comments, from the `package-docs` section that few toolchains write.

use serde_json::Value;

/// It only adds descriptions, so a section that can't be read counts as absent.
pub struct Docs(Value);

impl Docs {
    /// The section is a version byte, then JSON.
    pub fn parse(section: &[u8]) -> Self {
        Self(
            section.get(1..).and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default(),
        )
    }

    pub fn function(&self, interface: Option<&str>, name: &str) -> Option<&str> {
        let entry = self.entry(interface, &["func_exports", "funcs"], name)?;
        entry["docs"].as_str().or(entry.as_str())
    }

    /// An object with the type's `docs`, and those of its `items` by name.
    pub fn named_type(&self, interface: Option<&str>, name: &str) -> Option<&Value> {
        self.entry(interface, &["types"], name)
    }

    fn entry(&self, interface: Option<&str>, tables: &[&str], name: &str) -> Option<&Value> {
        let worlds = self.0["worlds"].as_object().into_iter().flat_map(|worlds| worlds.values());
        let scopes = worlds.chain([&self.0]).flat_map(|scope| match interface {
            Some(name) => [&scope["interface_exports"][name], &scope["interfaces"][name]],
            None => [scope, &Value::Null],
        });
        scopes.flat_map(|scope| tables.iter().filter_map(|table| scope[table].get(name))).next()
    }
}
