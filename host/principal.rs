//! Who a call is made for. The transport decides, and everything below it is told.

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Principal {
    /// The user who started the process.
    Local,
    /// Whoever holds the HTTP token.
    Token,
}
