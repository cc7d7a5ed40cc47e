//! Asking the user.
//!
//! A question ends the call, and the host makes it again from the start once it has the answer. Ask
//! before changing anything.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::bindings::toolcrib::plugin::types::{Questions, Stop};
use crate::{Error, Result, schema};

thread_local! {
    /// The request's context, left as text because most calls never read it.
    pub(crate) static CONTEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

fn context() -> Value {
    CONTEXT.with_borrow(|context| serde_json::from_str(context).unwrap_or_default())
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer<T> {
    Accepted(T),
    Declined,
    /// The user dismissed the question.
    Cancelled,
}

/// A form for the user to fill in.
pub struct Question<'a> {
    /// Tells this question from the call's others.
    pub key: &'a str,
    pub message: &'a str,
    /// An object of strings, numbers, booleans and enums.
    pub schema: Value,
}

/// Asks the user to fill in `T`, a struct of strings, numbers, booleans and enums. Pass its error on
/// with `?`: that is how the question reaches the host.
pub fn ask<T: DeserializeOwned + JsonSchema>(key: &str, message: &str) -> Result<Answer<T>> {
    let [answer] = ask_all([Question { key, message, schema: schema::for_input::<T>() }], "")?;
    Ok(match answer {
        Answer::Accepted(form) => Answer::Accepted(serde_json::from_value(form)?),
        Answer::Declined => Answer::Declined,
        Answer::Cancelled => Answer::Cancelled,
    })
}

/// Asks several questions in one round. `state` comes back from [`state`] in the next, to spare work
/// that is slow to repeat.
pub fn ask_all<const N: usize>(
    questions: [Question; N],
    state: &str,
) -> Result<[Answer<Value>; N]> {
    let answers = context()["answers"].take();
    let unanswered: Map<_, _> = (questions.iter())
        .filter(|question| answers.get(question.key).is_none())
        .map(|Question { key, message, schema }| {
            (key.to_string(), json!({ "message": message, "requestedSchema": schema }))
        })
        .collect();
    if !unanswered.is_empty() {
        let questions =
            Questions { forms: Value::from(unanswered).to_string(), state: state.to_owned() };
        return Err(Error(Stop::InputRequired(questions)));
    }
    Ok(questions.map(|question| {
        let answer = &answers[question.key];
        match answer["action"].as_str() {
            Some("accept") => Answer::Accepted(answer["content"].clone()),
            Some("decline") => Answer::Declined,
            _ => Answer::Cancelled,
        }
    }))
}

/// The state that the last round of [`ask_all`] left.
pub fn state() -> Option<String> {
    context()["state"].as_str().map(str::to_owned)
}

/// Whether the client can put a question to the user. Asking one that can't fails the call.
pub fn can_ask() -> bool {
    context()["canAsk"] == true
}
