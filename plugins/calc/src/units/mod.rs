//! The `convert` tool.

mod conversion;
mod library;
mod names;
mod relation;

pub use conversion::convert;
