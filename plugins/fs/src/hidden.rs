//! How much the host has hidden, so that a listing never passes for complete.

wit_bindgen::generate!({ path: "../../wit/files", world: "imports" });

pub use toolcrib::files::hidden::take_count;
