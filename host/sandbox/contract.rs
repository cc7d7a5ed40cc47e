//! The entry points of a plugin that was built against `wit/`.

use anyhow::{Context, Result, ensure};
use wasmtime::Store;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, Instance, Lift, Lower,
};

use super::incompatible;
use super::interface::{Interface, Lists, PACKAGE, Reply, Request, Stop, VERSION};
use crate::capabilities::State;

/// By `Interface`.
pub struct Contract([Option<Exports>; 4]);

struct Exports {
    list: Option<ComponentExportIndex>,
    call: ComponentExportIndex,
}

impl Contract {
    pub fn is_claimed_by(component: &Component) -> bool {
        let ty = component.component_type();
        ty.exports(component.engine()).any(|(name, _)| name.starts_with(&format!("{PACKAGE}/")))
    }

    pub fn new(component: &Component) -> Result<Self> {
        let (ty, mut found) = (component.component_type(), [const { None }; 4]);
        for interface in Interface::ALL {
            let name = format!("{PACKAGE}/{}@", interface.names().0);
            let mut exports = ty.exports(component.engine());
            if let Some((theirs, _)) = exports.find(|(export, _)| export.starts_with(&name)) {
                let exports = Exports::find(component, &(name + VERSION), interface);
                found[interface as usize] =
                    Some(exports.ok_or_else(|| incompatible::other_contract(theirs))?);
            }
        }
        ensure!(
            found[Interface::Tools as usize].is_some(),
            "it doesn't export {PACKAGE}/tools@{VERSION}. Every plugin must, even if it lists none"
        );
        Ok(Self(found))
    }

    pub fn exports(&self, interface: Interface) -> bool {
        self.0[interface as usize].is_some()
    }

    pub async fn list(&self, store: &mut Store<State>, instance: Instance) -> Result<Lists> {
        let mut lists = Lists::default();
        for (exports, list) in
            self.0.iter().zip([&mut lists.tools, &mut lists.resources, &mut lists.prompts])
        {
            if let Some(index) = exports.as_ref().and_then(|exports| exports.list) {
                let function = instance.get_typed_func::<(), (String,)>(&mut *store, index)?;
                *list = Some(function.call_async(&mut *store, ()).await?.0);
            }
        }
        Ok(lists)
    }

    pub async fn call(
        &self,
        store: &mut Store<State>,
        instance: Instance,
        interface: Interface,
        request: &Request,
    ) -> Result<Result<Reply, Stop>> {
        let exports = self.0[interface as usize].as_ref().context("no such export")?;
        let function = instance.get_typed_func::<_, (_,)>(&mut *store, exports.call)?;
        Ok(function.call_async(store, (request,)).await?.0)
    }
}

impl Exports {
    fn find(component: &Component, name: &str, interface: Interface) -> Option<Self> {
        let (instance, (_, list, call)) =
            (component.get_export_index(None, name)?, interface.names());
        let list = match list {
            Some(list) => Some(function::<(), (String,)>(component, &instance, list)?),
            None => None,
        };
        let call = function::<(&Request,), (Result<Reply, Stop>,)>(component, &instance, call)?;
        Some(Self { list, call })
    }
}

/// Checking types now refuses at load what would otherwise fail at every call.
fn function<Params: ComponentNamedList + Lower, Results: ComponentNamedList + Lift>(
    component: &Component,
    instance: &ComponentExportIndex,
    name: &str,
) -> Option<ComponentExportIndex> {
    let (ComponentItem::ComponentFunc(ty), index) = component.get_export(Some(instance), name)?
    else {
        return None;
    };
    ty.typecheck::<Params, Results>(&component.component_type().instance_type()).ok()?;
    Some(index)
}
