//! Finding a component's functions and types, and naming the functions.

use std::collections::HashMap;

use wasmtime::Engine;
use wasmtime::component::types::{ComponentExtern, ComponentItem};

/// Something that a component imports or exports, directly or in an interface.
pub struct Member {
    /// In full, such as `acme:notes/store@1.0.0`.
    pub interface: Option<String>,
    pub name: String,
    pub item: ComponentItem,
}

pub fn members<'a>(
    engine: &Engine,
    outer: impl Iterator<Item = (&'a str, ComponentExtern<'a>)>,
) -> Vec<Member> {
    let member = |interface: Option<&str>, name: &str, item| Member {
        interface: interface.map(str::to_owned),
        name: name.to_owned(),
        item,
    };
    let members = outer.flat_map(|(name, outer)| match outer.ty {
        ComponentItem::ComponentInstance(interface) => interface
            .exports(engine)
            .map(|(inner, item)| member(Some(name), inner, item.ty))
            .collect(),
        item => vec![member(None, name, item)],
    });
    members.filter(|member| !member.is_plumbing()).collect()
}

impl Member {
    /// What toolchains export for a host or for their own build step, and authors never wrote.
    fn is_plumbing(&self) -> bool {
        match (self.interface.as_deref(), self.name.as_str()) {
            (Some("exports"), "init") | (None, "wizer-initialize") => true,
            (interface, _) => interface.is_some_and(|name| {
                name.starts_with("wasi:cli/") || name.starts_with("wasi:http/")
            }),
        }
    }

    /// Without its package and version.
    pub fn short_interface(&self) -> Option<&str> {
        self.interface.as_deref()?.split('@').next()?.rsplit('/').next()
    }

    /// From the shortest to the fullest.
    fn names(&self) -> [String; 3] {
        [None, self.short_interface(), self.interface.as_deref()].map(|interface| {
            let name =
                interface.map_or(self.name.clone(), |outer| format!("{outer}/{}", self.name));
            name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
        })
    }
}

/// For each function, the shortest name that no other could have.
pub fn tool_names(functions: &[&Member]) -> Vec<String> {
    let choices: Vec<_> = functions.iter().map(|function| function.names()).collect();
    let mut claims = HashMap::<_, usize>::new();
    for names in &choices {
        for (level, name) in names.iter().enumerate() {
            *claims.entry(name).or_default() += usize::from(!names[..level].contains(name));
        }
    }
    let choose = |names: &[String; 3]| {
        names.iter().find(|name| claims[name] == 1).unwrap_or(&names[2]).clone()
    };
    choices.iter().map(choose).collect()
}

#[cfg(test)]
mod tests {
    use wasmtime::component::Type;

    use super::*;

    #[test]
    fn a_name_grows_only_until_it_is_its_own() {
        let members = [
            (None, "store-get"),
            (Some("a:x/store@1.0.0"), "put"),
            (Some("a:x/store@1.0.0"), "get"),
            (Some("a:x/cache"), "get"),
            (Some("b:y/cache"), "get"),
            (Some("files"), "get"),
        ];
        let members = members.map(|(interface, name)| Member {
            interface: interface.map(Into::into),
            name: name.into(),
            item: ComponentItem::Type(Type::Bool),
        });
        assert_eq!(
            tool_names(&members.each_ref()).join(" "),
            "store_get put a_x_store_1_0_0_get a_x_cache_get b_y_cache_get files_get"
        );
    }
}
