//! Turns the list of capabilities into the types that hold one of each, so that none is left out.

macro_rules! capabilities {
    ($($name:ident),*) => {
        use std::sync::Arc;

        use anyhow::Result;
        use serde::Deserialize;
        use serde_json::Value;

        crate::keys::keys! { PluginKeys { $(..$name: <$name::Grant as Capability>::PluginKeys,)* } }
        crate::keys::keys! { ServerKeys { $(..$name: <$name::Grant as Capability>::ServerKeys,)* } }

        pub const IMPORTS: &[&[(&str, &str)]] = &[$($name::Grant::IMPORTS),*];
        pub const SECRET_KEYS: &[&[&str]] = &[$($name::Grant::SECRET_KEYS),*];

        /// What the operator granted one plugin. Each method asks every capability.
        pub struct Grants {
            pub plugin: Arc<str>,
            $(pub $name: Arc<$name::Grant>,)*
        }

        impl Grants {
            pub fn new(keys: PluginKeys, server: &ServerKeys, context: &Context) -> Result<Self> {
                $(let $name = Arc::new($name::Grant::new(keys.$name, &server.$name, context)?);)*
                Ok(Self { plugin: context.plugin.into(), $($name),* })
            }

            pub fn none(plugin: &str) -> Self {
                let context = Context { plugin, base: "".as_ref(), own_files: &OwnFiles::default() };
                Self::new(Default::default(), &Default::default(), &context).expect("no key is set")
            }

            pub fn allow(&self, effect: fn(Effects) -> bool) -> bool {
                $(effect(self.$name.effects()))||*
            }

            pub fn is_empty(&self) -> bool {
                !self.allow(|Effects { reads, writes, reaches_out, .. }| reads | writes | reaches_out)
            }

            pub fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
                [$(self.$name.describe()),*].concat()
            }

            /// Fails if `needs`, which is an object, is malformed.
            pub fn unmet(&self, needs: &Value) -> serde_json::Result<Vec<Unmet>> {
                Ok([$(self.$name.unmet(Deserialize::deserialize(needs)?)),*].concat())
            }

            pub fn fingerprint(&self) -> Vec<String> {
                vec![$(self.$name.fingerprint()),*]
            }

            pub fn problems(&self) -> Vec<String> {
                [$(self.$name.problems()),*].concat()
            }

            pub async fn check(all: &[&Self]) -> Vec<Findings> {
                vec![$($name::Grant::check(all.iter().map(|it| &*it.$name).collect()).await),*]
            }

            pub fn prepare(&self) {
                $(self.$name.prepare();)*
            }
        }

        impl PartialEq for Grants {
            fn eq(&self, other: &Self) -> bool {
                self.fingerprint() == other.fingerprint()
            }
        }

        /// Each capability's state for one call.
        pub struct Hosts {
            $(pub $name: $name::Host,)*
        }

        impl Hosts {
            fn new(grants: &Grants, scope: &Scope) -> Self {
                Self { $($name: $name::Host::new(&grants.$name, scope)),* }
            }

            fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
                $($name::link(linker)?;)*
                Ok(())
            }
        }
    };
}
pub(super) use capabilities;
