//! The ways in which a calculation ends without a value.

use std::fmt;

pub type Outcome<T> = Result<T, Failure>;

pub enum Failure {
    /// Wrong at any precision. Holds the whole message.
    Invalid(String),
    /// More precision may help. Holds the open question, such as "whether a divisor is zero".
    Unsettled(&'static str),
}

pub fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Failure::Invalid(message.into()))
}

/// The start of the caller's own text, short enough to repeat in a message.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    if start.len() < text.len() { format!("`{start}…`") } else { format!("`{start}`") }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid(message) => formatter.write_str(message),
            Self::Unsettled(question) => write!(
                formatter,
                "Can't settle {question}, even with 1,200 extra digits. Simplify the expression. If \
                 a part of it should be a round number, wrap that part in round(x, 50)."
            ),
        }
    }
}
