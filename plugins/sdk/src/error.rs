//! How a call ends without a reply.

use std::fmt::Display;

use crate::bindings::toolcrib::plugin::types::Stop;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message for the model, or a question for the user on its way to the host.
///
/// `?` makes one from anything that can be displayed, strings included.
#[derive(Debug)]
pub struct Error(pub(crate) Stop);

impl<E: Display> From<E> for Error {
    fn from(error: E) -> Self {
        Self(Stop::Error(format!("{error:#}")))
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err(format!($($message)*).into())
    };
}
