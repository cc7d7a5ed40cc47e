//! File tools. What they may touch is decided by the host; they keep every reply small.

mod cat;
mod disk;
mod edit;
mod file;
mod find;
mod glob;
mod grep;
mod handover;
mod hidden;
// The host's own test for private keys, for what only this plugin sees unpacked.
#[path = "../../../host/capabilities/files/secrets/keys.rs"]
mod keys;
mod listing;
mod ls;
mod names;
mod overwrite;
mod page;
mod save;
mod text;
mod trees;
mod walk;
mod write;

toolcrib_sdk::plugin!(
    ls::ls, cat::cat, find::find, grep::grep, write::write, edit::edit, trees::r#move,
    trees::copy, trees::delete;
    needs: { read: true }
);
