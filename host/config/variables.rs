//! The variables that a config uses, and the values in it that may be secret.

use std::collections::BTreeSet;

use toml::{Table, Value};

use super::ConfigFile;
use crate::capabilities::SECRET_KEYS;
use crate::values::Template;

impl ConfigFile {
    /// Those that a server on stdio may need.
    pub fn variables(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        self.each_template(&mut |keys, template| {
            if keys[0] != "http" {
                names.extend(template.variables());
            }
        });
        names
    }

    pub(super) fn secrets(&self) -> Vec<String> {
        let token_files = self.token_files().filter(|path| path.is_file());
        let tokens = token_files.filter_map(|path| std::fs::read(path).ok());
        let mut secrets: Vec<_> =
            tokens.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned()).collect();
        self.each_template(&mut |keys, template| {
            let value = template.expand().unwrap_or_default();
            secrets.extend(url::Url::parse(&value).ok().and_then(|url| password(&url)));
            let setting = keys.get(if keys[0] == "plugins" { 2 } else { 1 }).unwrap_or(&"");
            if ["token", "signing_key"].contains(setting) || SECRET_KEYS.concat().contains(setting)
            {
                let variables = template.variables().into_iter();
                secrets.extend(variables.filter_map(|name| std::env::var(name).ok()));
                // The credential of `Bearer …` or `Basic …`.
                let credential = value.split_once(' ').filter(|_| *setting == "headers");
                secrets.extend(credential.map(|(_, credential)| credential.to_owned()));
                secrets.push(value);
            }
        });
        secrets
    }

    /// Going by the text rather than the types, this needs no change for a new setting.
    fn each_template(&self, visit: &mut dyn FnMut(&[&str], Template)) {
        walk(&self.text.parse::<Table>().unwrap_or_default().into(), &[], visit);
    }
}

fn walk(value: &Value, keys: &[&str], visit: &mut dyn FnMut(&[&str], Template)) {
    match value {
        Value::String(text) => {
            if let Ok(template) = text.clone().try_into() {
                visit(keys, template);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| walk(item, keys, visit)),
        Value::Table(table) => {
            table.iter().for_each(|(key, value)| walk(value, &[keys, &[key]].concat(), visit));
        }
        _ => {}
    }
}

fn password(url: &url::Url) -> Option<String> {
    Some(percent_encoding::percent_decode_str(url.password()?).decode_utf8_lossy().into_owned())
}
