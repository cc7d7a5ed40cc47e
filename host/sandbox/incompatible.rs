//! Why a component can't be a plugin, and what to do about it.

use anyhow::{Error, anyhow};

use super::engine_errors;
use super::interface::{PACKAGE, VERSION};
use crate::text::shorten;

const BUILD_FOR_0_2: &str = "toolcrib runs WASI 0.2, without async functions, streams or futures. \
    Build it for that (in Rust, `--target wasm32-wasip2`)";

pub fn uncompilable(error: Error) -> Error {
    match engine_errors::needs_async(&error) {
        true => anyhow!("it needs WASI 0.3. {BUILD_FOR_0_2}"),
        false => error.context("it can't be compiled. Build it again, or update toolcrib"),
    }
}

pub fn unlinkable(error: wasmtime::Error) -> Error {
    let error = Error::from(error);
    let Some(import) = &engine_errors::missing_import(&error) else { return error };
    if import.starts_with(PACKAGE) {
        return other_contract(import);
    }
    let advice = if import.starts_with("wasi:") && import.contains("@0.3") {
        BUILD_FOR_0_2
    } else {
        "It provides the stable parts of WASI 0.2 and wasi:config. Build without that import, or \
         supply it from another component with `wac plug`"
    };
    let (import, cause) = (shorten(import, 200), error.root_cause().to_string());
    anyhow!("it imports `{import}`, which toolcrib lacks ({}). {advice}", shorten(&cause, 200))
}

/// `interface` is ours by name, but not as this version has it.
pub fn other_contract(interface: &str) -> Error {
    anyhow!(
        "its `{}` doesn't match this toolcrib's contract, {PACKAGE}@{VERSION}. Build it against \
         the WIT and SDK that `toolcrib new` writes, or run the toolcrib that it was built for",
        shorten(interface, 200)
    )
}

pub fn without_tools(exports: &[&str], skipped: &[String]) -> Error {
    let has = |interface| exports.iter().any(|name| name.starts_with(interface));
    let what = match () {
        () if !skipped.is_empty() => {
            format!("none of its functions can be a tool: {}", shorten(&skipped.join("; "), 1000))
        }
        () if has("wasi:cli/run") => {
            "it is a command (wasi:cli/run), which `wasmtime run` runs".into()
        }
        () if has("wasi:http/") => {
            "it is a web server (wasi:http), which `wasmtime serve` runs".into()
        }
        () => "it exports no functions, so it is cut short or only describes an interface".into(),
    };
    anyhow!(
        "{what}. A plugin is a library that exports functions of plain values (in Rust, a \
         `cdylib`): start one with `toolcrib new`"
    )
}
