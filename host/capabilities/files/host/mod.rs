//! `wasi:filesystem`, in terms of the guard.
//!
//! The bindings are wasmtime-wasi's, but the table holds our types under their handles.

mod descriptor;
mod trees;

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{self, DirectoryEntryStream};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::Grant;
use super::error::{Error, ErrorCode};
use super::guard::{self, Guard};
use super::list::Listing;
use super::open::{Descriptor, OpenFolder};
use crate::capabilities::{Scope, State};

type Handle = Resource<types::Descriptor>;

pub struct Host {
    grant: Arc<Grant>,
    call: guard::State,
}

impl Host {
    pub fn new(grant: &Arc<Grant>, scope: &Scope) -> Self {
        Self { grant: grant.clone(), call: guard::State::new(scope) }
    }

    pub fn working_folder(&mut self) -> Option<String> {
        self.call.knows_its_folder = true;
        self.grant.first_folder()
    }

    fn guard(&mut self) -> Guard<'_> {
        Guard { grant: &self.grant, call: &mut self.call }
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    types::add_to_linker::<_, HasSelf<State>>(linker, |state| state)?;
    preopens::add_to_linker::<_, HasSelf<State>>(linker, |state| state)?;
    trees::link(linker)?;
    let mut hidden = linker.instance("toolcrib:files/hidden@0.1.0")?;
    hidden.func_wrap("take-count", |mut store, ()| {
        Ok((store.data_mut().hosts.files.call.activity().take_hidden(),))
    })
}

fn cast<From: 'static, To: 'static>(handle: &Resource<From>) -> Resource<To> {
    Resource::new_own(handle.rep())
}

impl State {
    fn guard(&mut self) -> Guard<'_> {
        self.hosts.files.guard()
    }

    fn descriptor(&self, handle: &Handle) -> FsResult<&Descriptor> {
        Ok(self.table.get(&cast(handle))?)
    }

    fn folder(&self, handle: &Handle) -> FsResult<Arc<OpenFolder>> {
        Ok(self.descriptor(handle)?.folder()?.clone())
    }

    fn file_error(&self, error: &Error) -> types::ErrorCode {
        if let Some(denial) = &error.denial {
            let kind = match error.code {
                ErrorCode::Access => "path",
                ErrorCode::ReadOnly => "write",
                _ => "file_operation",
            };
            match &error.path {
                Some(path) => self.scope.denials.note_path(kind, denial, path, error.symptoms()),
                None => self.scope.denials.note(kind, denial),
            }
        }
        error.code.into()
    }
}

impl preopens::Host for State {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        let preopens = self.guard().preopens()?.into_iter();
        preopens.map(|(folder, name)| Ok((cast(&self.table.push(folder)?), name))).collect()
    }
}

impl types::Host for State {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<types::ErrorCode> {
        let error = error.downcast().map(Error::from).or_else(|other| other.downcast())?;
        Ok(self.file_error(&error))
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<types::ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().map(|error| self.file_error(error)))
    }
}

impl types::HostDirectoryEntryStream for State {
    fn read_directory_entry(
        &mut self,
        handle: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<types::DirectoryEntry>> {
        Ok(self.hosts.files.guard().next_entry(self.table.get_mut(&cast(&handle))?)?)
    }

    fn drop(&mut self, handle: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<Listing>(cast(&handle))?;
        Ok(())
    }
}
