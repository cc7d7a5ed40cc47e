//! Passing a call on to `plugins/documents`, which the host compiles only once it is needed.

wit_bindgen::generate!({ path: "../../wit/deferred", world: "imports" });

pub use toolcrib::deferred::handover::hand_over;
