//! The environment: only the variables that the config names.

use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::p2::bindings::cli::environment;

use super::State;

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    environment::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

impl environment::Host for State {
    fn get_environment(&mut self) -> Result<Vec<(String, String)>> {
        self.read_environment = true;
        Ok(self.grants.env.clone())
    }

    fn get_arguments(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> Result<Option<String>> {
        self.files.knows_its_folder = true;
        Ok(self.grants.files.first_folder())
    }
}
