use std::collections::BTreeMap;

use serde::Deserialize;

use crate::values::Template;

crate::keys::keys! {
    PluginKeys {
        /// Its environment. `${NAME}` stands for a variable of toolcrib's own.
        env: BTreeMap<EnvName, Template>,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Needs {
    pub env: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct EnvName(pub String);

impl TryFrom<String> for EnvName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(r#"expected a variable's name, as in { NAME = "value" }"#);
        }
        Ok(Self(name))
    }
}
