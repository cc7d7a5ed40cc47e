//! Questions for the user.

use std::collections::BTreeMap;
use std::time::Duration;

/// How long a person has to answer, and how long an approval lasts.
pub const ANSWER_TIME: Duration = Duration::from_secs(5 * 60);

/// By key.
pub type Forms = BTreeMap<String, Form>;

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Form {
    pub message: String,
    pub requested_schema: serde_json::Value,
}
