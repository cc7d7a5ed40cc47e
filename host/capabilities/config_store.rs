//! wasi:config, through which components made for other hosts read their keys. It serves `env`.

use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, StoreContextMut};

use super::State;

/// Drafts don't count as compatible with each other, though these are the same.
const VERSIONS: [&str; 2] = ["0.2.0-draft", "0.2.0-rc.1"];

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
    for version in VERSIONS {
        let mut interface = linker.instance(&format!("wasi:config/store@{version}"))?;
        interface.func_wrap("get-all", |store, ()| Ok((Ok::<_, Error>(variables(store)),)))?;
        interface.func_wrap("get", |store, (key,): (String,)| {
            let found = variables(store).into_iter().find(|(name, _)| *name == key);
            Ok((Ok::<_, Error>(found.map(|(_, value)| value)),))
        })?;
    }
    Ok(())
}

fn variables(mut store: StoreContextMut<State>) -> Vec<(String, String)> {
    store.data_mut().read_environment = true;
    store.data().grants.env.clone()
}
