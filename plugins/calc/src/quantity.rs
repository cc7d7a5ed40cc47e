//! Anything that a part of an expression can stand for.

use crate::dates::{Duration, Moment};
use crate::value::Value;

#[derive(Clone)]
pub enum Quantity {
    Number(Value),
    List(Vec<Value>),
    Moment(Moment),
    Duration(Duration),
    Weekday(&'static str),
}

impl Quantity {
    pub fn is_temporal(&self) -> bool {
        !matches!(self, Self::Number(_) | Self::List(_))
    }

    /// What to call it in an error.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::List(_) => "a list",
            Self::Moment(moment) if moment.has_date => "a date",
            Self::Moment(_) => "a time of day",
            Self::Duration(_) => "a duration",
            Self::Weekday(_) => "a weekday",
        }
    }
}

/// The values, if all are numbers.
pub fn numbers(quantities: &[Quantity]) -> Option<Vec<Value>> {
    let number = |quantity: &Quantity| match quantity {
        Quantity::Number(value) => Some(value.clone()),
        _ => None,
    };
    quantities.iter().map(number).collect()
}
