//! The environment: only the variables that the config names.

mod grant;
mod host;
mod settings;

pub use self::grant::{Grant, passing_on};
pub use self::host::{Host, link};
