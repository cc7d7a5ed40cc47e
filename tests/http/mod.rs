//! `--http`: both eras, who gets in, limits, and stopping.

mod access;
mod batches;
mod limits;
mod protocol;
pub mod server;
mod stopping;
