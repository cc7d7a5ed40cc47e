//! A client's message: the shortcuts agree with serde_json and rmcp, and numbers keep their digits.

#![no_main]

use dashu_ratio::RBig;
use rmcp::model::ClientJsonRpcMessage;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;
use toolcrib::parsers::{self, wire};

/// `marked` is `raw` with nothing changed, not even the spelling of a number.
fn assert_kept(raw: &RawValue, marked: &Value) {
    let text = raw.get();
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) {
        items.iter().enumerate().for_each(|(index, item)| assert_kept(item, &marked[index]));
    } else if let Ok(fields) = serde_json::from_str::<std::collections::HashMap<String, _>>(text) {
        fields.into_iter().for_each(|(name, field)| assert_kept(field, &marked[name]));
    } else if text.starts_with('"') {
        assert_eq!(&serde_json::from_str::<Value>(text).unwrap(), marked);
    } else {
        assert_eq!(parsers::marked(marked).map_or(marked.to_string(), str::to_owned), text);
    }
}

/// No arguments are the same as empty ones.
fn written(message: ClientJsonRpcMessage) -> Value {
    let mut message = serde_json::to_value(message).unwrap();
    if let Some(Value::Object(params)) = message.get_mut("params") {
        params.retain(|name, value| name != "arguments" || *value != serde_json::json!({}));
    }
    message
}

fn fraction(number: &str) -> Option<RBig> {
    let number = number.to_lowercase();
    let (mantissa, exponent) = number.split_once('e').unwrap_or((&number, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as isize);
    let scale = RBig::from(10).pow(exponent.parse::<i16>().ok()? as isize - places);
    Some(mantissa.replace('.', "").parse::<RBig>().unwrap() * scale)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let marked = parsers::mark(text);
    if let Ok(raw) = serde_json::from_str(text) {
        serde_json::from_str::<IgnoredAny>(&marked).unwrap();
        let _ = serde_json::from_str(&marked).map(|marked| assert_kept(raw, &marked));
    }
    if let Some((number, exact)) =
        parsers::parse_exactly(text).and_then(|it| Some((it, fraction(text)?)))
    {
        assert_eq!(fraction(&number.to_string()), Some(exact));
    }

    let value = serde_json::from_str::<Value>(&wire::prepare_arguments(text));
    let expected = value.and_then(serde_json::from_value::<ClientJsonRpcMessage>);
    match (wire::parse(text), expected) {
        (Ok(message), Ok(expected)) => assert_eq!(written(message), written(expected)),
        (Ok(_), Err(_)) => drop(serde_json::from_str::<IgnoredAny>(text).unwrap()),
        (Err(_), Ok(expected)) => panic!("refused {expected:?}"),
        (Err(rejection), Err(_)) => assert!(rejection.0.to_string().len() < text.len() + 400),
    }
});
