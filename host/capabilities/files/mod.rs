//! Folders, through our own `wasi:filesystem`, so that the guard binds every plugin.
//!
//! `rules` judges a path one name at a time. `resolve` walks it the same way, through open folders
//! and never letting the system follow a link, so what is used is what was judged. `grant/links` and
//! `secrets` add what a name alone doesn't tell. `saving` makes the changes, and `undo` keeps what
//! they destroy.

mod attributes;
mod change;
mod entry;
mod error;
mod grant;
mod guard;
mod host;
mod list;
mod open;
mod os;
pub mod pattern;
mod resolve;
mod rules;
mod saving;
mod secrets;
mod settings;
mod slash;
mod stream;
mod trees;
pub mod undo;

pub use self::grant::Grant;
use self::guard::Guard;
pub use self::host::{Host, link};
pub use self::pattern::Pattern;
pub use self::saving::{restore, restore_missing};
use self::settings::{Folder, Settings};
use super::{OwnFiles, activity};
