//! A compiled plugin, and the entry points of the contract.

use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use wasmtime::Store;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

use crate::capabilities::State;
pub use crate::capabilities::bindings::toolcrib::plugin::types::{
    Content, Questions, Reply, Request, Stop,
};

const CONTRACT_VERSION: &str = "0.1.0";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Interface {
    Tools,
    Resources,
    Prompts,
    Completions,
}

impl Interface {
    const ALL: [Self; 4] = [Self::Tools, Self::Resources, Self::Prompts, Self::Completions];

    pub fn noun(self) -> &'static str {
        self.names().0.trim_end_matches('s')
    }

    /// Its name in the WIT, then those of the functions that list and that use what it offers.
    fn names(self) -> (&'static str, Option<&'static str>, &'static str) {
        match self {
            Self::Tools => ("tools", Some("list-tools"), "call-tool"),
            Self::Resources => ("resources", Some("list-resources"), "read-resource"),
            Self::Prompts => ("prompts", Some("list-prompts"), "get-prompt"),
            Self::Completions => ("completions", None, "complete"),
        }
    }
}

/// A plugin's answers to the `list-` functions that it exports, as JSON.
#[derive(Default)]
pub struct Lists {
    pub tools: Option<String>,
    pub resources: Option<String>,
    pub prompts: Option<String>,
}

struct Exports {
    list: Option<ComponentExportIndex>,
    call: ComponentExportIndex,
}

pub struct Code {
    ready: InstancePre<State>,
    exports: [Option<Exports>; 4],
    /// The last call outlasted its first slice, so the next shouldn't try the protocol's thread.
    pub(super) was_slow: AtomicBool,
}

impl Code {
    pub(super) fn new(component: &Component, linker: &Linker<State>) -> Result<Self> {
        let exports = Interface::ALL.map(|interface| {
            let (name, list, call) = interface.names();
            let instance = format!("toolcrib:plugin/{name}@{CONTRACT_VERSION}");
            let instance = component.get_export_index(None, &instance)?;
            let function = |name| component.get_export_index(Some(&instance), name);
            Some(Exports { list: list.and_then(function), call: function(call)? })
        });
        anyhow::ensure!(
            exports[Interface::Tools as usize].is_some(),
            "it doesn't export toolcrib:plugin/tools@{CONTRACT_VERSION}"
        );
        let ready = linker.instantiate_pre(component)?;
        Ok(Self { ready, exports, was_slow: AtomicBool::new(false) })
    }

    pub fn exports(&self, interface: Interface) -> bool {
        self.exports[interface as usize].is_some()
    }

    pub(super) async fn list(&self, store: &mut Store<State>) -> Result<Lists> {
        let instance = self.ready.instantiate_async(&mut *store).await?;
        let mut lists = Lists::default();
        for (exports, list) in
            self.exports.iter().zip([&mut lists.tools, &mut lists.resources, &mut lists.prompts])
        {
            if let Some(index) = exports.as_ref().and_then(|exports| exports.list) {
                let function = instance.get_typed_func::<(), (String,)>(&mut *store, index)?;
                *list = Some(function.call_async(&mut *store, ()).await?.0);
            }
        }
        Ok(lists)
    }

    pub(super) async fn call(
        &self,
        store: &mut Store<State>,
        interface: Interface,
        request: &Request,
    ) -> Result<Result<Reply, Stop>> {
        let exports = self.exports[interface as usize].as_ref().context("no such export")?;
        let instance = self.ready.instantiate_async(&mut *store).await?;
        let function = instance.get_typed_func::<_, (_,)>(&mut *store, exports.call)?;
        Ok(function.call_async(store, (request,)).await?.0)
    }
}
