//! Outgoing HTTP, on wasi:http: only to the origins that the operator listed.

mod address;
mod exchange;
mod fault;
mod grant;
mod host;
pub mod origin;
mod route;
mod settings;

pub use self::grant::Grant;
pub use self::host::{Host, link};
pub use self::origin::Origin;
