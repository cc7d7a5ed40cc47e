//! The faults that wasmtime reports only in words. `tests/inspect.rs` and `tests/faults/unruly.rs`
//! cause each of them, so a new wording fails there.

use anyhow::Error;

pub fn needs_async(error: &Error) -> bool {
    error.root_cause().to_string().contains("component model async")
}

pub fn missing_import(error: &Error) -> Option<String> {
    error.to_string().split('`').nth(1).map(str::to_owned)
}

pub fn passed_too_much(error: &Error) -> bool {
    error.root_cause().to_string().ends_with("fuel allocated for hostcalls has been exhausted")
}
