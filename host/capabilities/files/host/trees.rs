//! `toolcrib:trees`, in terms of the guard.

use wasmtime::StoreContextMut;
use wasmtime::component::Linker;

use crate::capabilities::State;
use crate::capabilities::files::Guard;
use crate::capabilities::files::error::{ErrorCode, Result};
use crate::capabilities::files::open::OpenFolder;
use crate::capabilities::files::saving::Totals;

type Store<'a> = StoreContextMut<'a, State>;
type Reply = wasmtime::Result<(std::result::Result<(u64, u64, u64), ()>,)>;

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut trees = linker.instance("toolcrib:trees/trees@0.1.0")?;
    trees.func_wrap("copy", |store: Store, (from, to): (String, String)| {
        run(store, |guard, base| guard.copy_tree((base, &from), (base, &to)))
    })?;
    trees.func_wrap("move-across", |store: Store, (from, to): (String, String)| {
        run(store, |guard, base| guard.move_tree((base, &from), (base, &to)))
    })?;
    trees.func_wrap("delete", |store: Store, (path, is_recursive): (String, bool)| {
        run(store, |guard, base| guard.delete_tree((base, &path), is_recursive))
    })
}

fn run(mut store: Store, action: impl FnOnce(&mut Guard, &OpenFolder) -> Result<Totals>) -> Reply {
    let state = store.data_mut();
    let mut guard = state.guard();
    let totals = guard.preopens().and_then(|preopens| {
        let (first, _) = preopens.first().ok_or(ErrorCode::Access)?;
        action(&mut guard, first.folder()?)
    });
    let totals = totals.map_err(|mut error| {
        // The guest gets no code, so the cause must be shown whatever its error says.
        error.path = None;
        if error.denial.is_none() {
            state.scope.denials.explain(error.code.message());
        }
        state.file_error(&error);
    });
    Ok((totals.map(|Totals { files, folders, bytes }| (files, folders, bytes)),))
}
