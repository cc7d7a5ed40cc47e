//! The bundled calculator.

mod commas;
mod dates;
mod expressions;
mod statistics;
mod units;

use crate::assert_contains;
use crate::harness::{Client, Home, ToolResult, Value, json};

struct Calculator {
    client: Client,
    _home: Home,
}

impl Calculator {
    fn new() -> Self {
        let home = Home::new();
        Self { client: home.serve(&[]), _home: home }
    }

    fn add(&mut self, a: Value, b: Value) -> ToolResult {
        self.client.call("calc__add", json!({ "a": a, "b": b }))
    }

    fn eval(&mut self, expression: &str) -> ToolResult {
        self.client.call("calc__eval", json!({ "expression": expression }))
    }

    fn eval_to(&mut self, expression: &str, digits: usize) -> ToolResult {
        self.client.call("calc__eval", json!({ "expression": expression, "digits": digits }))
    }

    fn convert(&mut self, value: f64, from: &str, to: &str) -> ToolResult {
        self.client.call("calc__convert", json!({ "value": value, "from": from, "to": to }))
    }
}

#[track_caller]
fn assert_results(cases: &[(&str, &str)]) {
    let mut calculator = Calculator::new();
    for (expression, expected) in cases {
        assert_eq!(calculator.eval(expression).ok(), *expected, "{expression}");
    }
}

#[track_caller]
fn assert_errors(cases: &[(&str, &str)]) {
    let mut calculator = Calculator::new();
    for (expression, expected) in cases {
        assert_contains!(calculator.eval(expression).err(), expected);
    }
}

#[test]
fn the_tools_are_read_only_and_cheap_to_list() {
    let mut tools = Calculator::new().client.tools();
    tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("calc__"));
    assert_eq!(tools.len(), 3);
    assert!(tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let listed = Value::from(tools).to_string();
    assert!(listed.len() < 1440, "{} characters: {listed}", listed.len());
}

#[test]
fn add_is_exact() {
    let mut calculator = Calculator::new();
    for (a, b, sum) in [
        (json!(25), json!(37), "62"),
        (json!(0.1), json!(0.2), "0.3"),
        (json!(u64::MAX), json!(1), "18446744073709551616"),
        (json!(1e21), json!(-1e-7), "999999999999999999999.9999999"),
        (json!("99999999999999999999999999"), json!("1"), "100000000000000000000000000"),
        (json!(" －５ "), json!("+1.50"), "-3.5"),
    ] {
        assert_eq!(calculator.add(a, b).ok(), sum);
    }
}

#[test]
fn add_keeps_the_digits_of_a_long_json_number() {
    let client = &mut Calculator::new().client;
    client.send_line(
        r#"{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{"name":"calc__add","arguments":{"a":123456789012345678901234567890,"b":0.10000000000000000000001}}}"#,
    );
    assert_eq!(
        client.finish_call(99).ok(),
        "123456789012345678901234567890.10000000000000000000001"
    );
}

#[test]
fn add_names_the_argument_that_is_no_number() {
    let mut calculator = Calculator::new();
    assert_contains!(calculator.add(json!("1,5"), json!(1)).err(), "`a`", "comma");
    for text in ["1+1", "--1", "", ".", "1e", "NaN", "2²"] {
        assert_contains!(calculator.add(json!(1), json!(text)).err(), "`b` must be one number");
    }
}
