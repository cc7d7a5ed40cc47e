//! Write a toolcrib plugin as typed functions, and build it for `wasm32-wasip2`.
//!
//! ```ignore
//! use toolcrib_sdk::{plugin, tool};
//!
//! /// Greets someone by name.
//! #[tool]
//! fn greet(name: String) -> String {
//!     format!("Hello, {name}!")
//! }
//!
//! plugin!(greet);
//! ```
//!
//! Files and the environment are reached through `std`. Each call runs in a fresh instance, so
//! nothing in memory outlives it.

mod ask;
mod error;
#[doc(hidden)]
pub mod exports;
mod item;
mod reply;
mod schema;

#[doc(hidden)]
#[allow(clippy::all, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "plugin",
        pub_export_macro: true,
        default_bindings_module: "::toolcrib_sdk::bindings",
        additional_derives: [PartialEq],
    });
}

pub use ask::{Answer, Question, ask, ask_all, can_ask, state};
pub use bindings::toolcrib::plugin::gpu;
pub use error::{Error, Result};
#[doc(inline)]
pub use exports::chosen;
#[doc(hidden)]
pub use item::{Item, Kind};
pub use reply::{Content, IntoReply, Json, Reply};
pub use toolcrib_sdk_macros::{prompt, resource, tool};
pub use {schemars, serde, serde_json};

/// Tells the client how far the call has come. `done` must rise from one report to the next.
pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    bindings::toolcrib::plugin::progress::report(done, total, message);
}

/// What a plugin asks the operator to grant. Declaring it grants nothing.
#[derive(Default, serde::Serialize)]
pub struct Needs {
    pub read: bool,
    pub write: bool,
    pub gpu: bool,
    /// Names of environment variables.
    pub env: &'static [&'static str],
    /// Origins, such as `https://api.example.com`.
    pub http: &'static [&'static str],
}

/// Exports the named tools, resources and prompts, and optionally the plugin's [`Needs`]:
///
/// ```ignore
/// plugin!(forecast, alerts; needs: { env: &["REGION"], read: true });
/// ```
#[macro_export]
macro_rules! plugin {
    ($($item:ty),* $(,)? $(; needs: { $($need:ident: $value:expr),* $(,)? })?) => {
        #[doc(hidden)]
        pub struct ToolcribPlugin;

        impl $crate::exports::Plugin for ToolcribPlugin {
            fn items() -> Vec<$crate::Item> {
                vec![$(<$item>::item()),*]
            }
            $(
                #[allow(clippy::needless_update)]
                fn needs() -> Option<$crate::Needs> {
                    Some($crate::Needs { $($need: $value,)* ..Default::default() })
                }
            )?
        }

        #[cfg(target_family = "wasm")]
        $crate::bindings::export!(ToolcribPlugin);
    };
}
