//! wasi:cli/environment, and wasi:config, through which components made for other hosts read their keys.

use std::sync::Arc;

use wasmtime::Result;
use wasmtime::component::{ComponentType, HasSelf, Linker, Lower};
use wasmtime_wasi::p2::bindings::cli::environment::{self, Host as _};

use super::Grant;
use crate::capabilities::{Scope, State};

/// Drafts don't count as compatible with each other, though these are the same.
const CONFIG_VERSIONS: [&str; 2] = ["0.2.0-draft", "0.2.0-rc.1"];

pub struct Host {
    grant: Arc<Grant>,
    pub was_read: bool,
}

impl Host {
    pub fn new(grant: &Arc<Grant>, _: &Scope) -> Self {
        Self { grant: grant.clone(), was_read: false }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the interface has errors, but reading a list never fails")]
enum Error {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    for version in CONFIG_VERSIONS {
        let mut interface = linker.instance(&format!("wasi:config/store@{version}"))?;
        interface.func_wrap("get-all", |mut store, ()| {
            Ok((Ok::<_, Error>(store.data_mut().get_environment()?),))
        })?;
        interface.func_wrap("get", |mut store, (key,): (String,)| {
            let found = store.data_mut().get_environment()?.into_iter().find(|it| it.0 == key);
            Ok((Ok::<_, Error>(found.map(|(_, value)| value)),))
        })?;
    }
    environment::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

impl environment::Host for State {
    fn get_environment(&mut self) -> Result<Vec<(String, String)>> {
        self.hosts.env.was_read = true;
        Ok(self.hosts.env.grant.0.clone())
    }

    fn get_arguments(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> Result<Option<String>> {
        Ok(self.hosts.files.working_folder())
    }
}
