//! GPUs, through our `gpu` import: facts from this machine, SSH hosts and Prometheus, in one shape.

mod clean;
pub mod dcgm;
mod facts;
mod grant;
mod helper;
mod host;
mod local;
mod nvml;
mod os;
mod prometheus;
mod settings;
pub mod smi;
mod sources;
mod ssh;

pub use self::grant::Grant;
pub use self::helper::run as run_nvml_helper;
pub use self::host::{Host, link};
pub use self::settings::Destination;
pub use super::bindings::toolcrib::plugin::gpu as wit;
