//! Secrets that are known by what a file holds, and not by its name.

mod keys;
mod screen;
mod suspects;

pub use self::screen::Screen;
pub use self::suspects::is_secret;
