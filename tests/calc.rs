//! The bundled calculator.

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
    assert!(listed.len() < 1400, "{} characters: {listed}", listed.len());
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

#[test]
fn operators_are_pythons() {
    assert_results(&[
        ("2^64", "18446744073709551616"),
        ("2**64", "18446744073709551616"),
        ("0.1 + 0.2", "0.3"),
        ("7 // 2", "3"),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        ("7 % -3", "-2"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2^-2", "0.25"),
        ("0xff & 0b11 | 1 << 4", "19"),
        ("3 < pi < 22/7", "True"),
        ("0.1 + 0.2 != 0.3", "False"),
    ]);
}

#[test]
fn the_notations_that_models_write_are_read() {
    assert_results(&[
        ("２５＋３７", "62"),
        ("6 × 7 − 8 ÷ 2 =", "38"),
        ("2³ + √9 + 10⁻¹", "11.1"),
        ("5! + 10 mod 3", "121"),
        ("Math.sqrt(1_000_000)", "1000"),
        ("sum([1, 2, 3]) + mean(1, 2)", "7.5"),
        ("max(1, 2)", "2"),
        ("max(100,200)", "200"),
        ("round(2.567, 2)", "2.57"),
        ("round(2.5) + round(1250, -2)", "1202"),
        ("round(sin(30°), 9)", "0.5"),
        ("pow(3, -1, 7)", "5"),
    ]);
}

#[test]
fn roots_and_logarithms_are_exact_where_they_can_be() {
    assert_results(&[
        ("sqrt(6.25)", "2.5"),
        ("8^(2/3)", "4"),
        ("cbrt(-27)", "-3"),
        ("floor(log10(1000))", "3"),
        ("log(1/8, 4)", "-1.5"),
        ("exp(0) + cos(0) + ln(1) + 0*pi", "2"),
    ]);
}

#[test]
fn rounded_results_are_marked() {
    let mut calculator = Calculator::new();
    for (expression, digits, expected) in [
        ("sqrt(2)", 30, "≈ 1.41421356237309504880168872421 (approximate, 30 significant digits)"),
        ("-2/3", 5, "-2/3 ≈ -0.66667 (approximate, 5 significant digits)"),
        ("10 - 1e-9*pi", 3, "≈ 10.0 (approximate, 3 significant digits)"),
        ("2^1000000", 5, "≈ 9.9007e301029 (approximate, 5 significant digits)"),
        ("exp(1e-40) - 1", 5, "≈ 1.0000e-40 (approximate, 5 significant digits)"),
        ("sin(1e100)", 10, "≈ -0.3723761237 (approximate, 10 significant digits)"),
        ("(1 + 1e-30)^1e30", 6, "≈ 2.71828 (approximate, 6 significant digits)"),
        // On a tie, and just past one.
        ("sqrt(2)^2 * 1.25", 1, "≈ 2.5 (approximate, 2 significant digits)"),
        ("sqrt(6.25 + 1e-500)", 1, "≈ 3 (approximate, 1 significant digit)"),
    ] {
        assert_eq!(calculator.eval_to(expression, digits).ok(), expected);
    }
}

#[test]
fn cancellation_leaves_no_noise() {
    let zero = "≈ 0 (approximate: zero, or nearer to it than 1e-1246)";
    assert_results(&[
        ("sin(pi)", zero),
        ("sqrt(2)^2 - 2", zero),
        ("floor(round(sqrt(2)^2, 50))", "2"),
    ]);
}

#[test]
fn what_cannot_be_settled_is_not_guessed() {
    assert_errors(&[
        ("floor(sqrt(2)^2)", "Can't settle which way to round"),
        ("sqrt(2)^2 == 2", "Can't settle whether two inexact values are equal"),
        ("tan(pi/2)", "pole"),
        ("1/sin(pi)", "whether a divisor is zero"),
        ("sin(1e5000)", "so large an angle"),
        ("3^1000000 % 7", "pow(a, b, m)"),
        ("10^5000*pi - 10^5000*pi", "the first digit"),
    ]);
}

#[test]
fn errors_teach_the_right_call() {
    assert_errors(&[
        ("1,5 + 1", "comma"),
        ("(1,5)", "comma"),
        ("max(1,000)", "comma"),
        ("sum(1,500, 2,500)", "comma"),
        ("sqrt(1,5)", "comma"),
        ("round(12,500 * 1.08)", "comma"),
        ("log(1,500)", "comma"),
        ("100+10%+5", "15/100"),
        ("200*15%-3", "15/100"),
        ("15% of 200", "15/100"),
        ("200 + 15% - 3", "15/100"),
        ("2pi", "2*pi"),
        ("2(3 + 4)", "2*(3 + 4)"),
        ("5!!", "double factorial"),
        ("sine(1)", "sin, cos"),
        ("$5 + 1", "currency"),
        ("(1 + 2", "never closed"),
        ("", "ends where a number should be"),
        ("1/0", "Division by zero"),
        ("(-8)^(1/3)", "cbrt"),
        ("ln(0)", "above zero"),
        ("asin(1 + 1e-99)", "from -1 to 1"),
        ("2.5!", "integers"),
    ]);
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_errors(&[
        ("9^9^9^9", "size limit"),
        ("exp(1e9)", "size limit"),
        ("1e999999999999", "size limit"),
        ("1 << 10^12", "size limit"),
        ("factorial(10^9)", "size limit"),
        ("pow(3, 2^9000, 7)", "size limit"),
        (&"(".repeat(5000), "nests too deeply"),
        (&"-".repeat(5000), "nests too deeply"),
        (&"1+".repeat(10_001), "20000 characters"),
    ]);
    assert_results(&[
        (&("1+".repeat(9999) + "1"), "10000"),
        (&format!("{}1{}", "abs(".repeat(100), ")".repeat(100)), "1"),
    ]);
    assert_contains!(Calculator::new().eval_to("pi", 1001).err(), "digits", "1000");
}

#[test]
fn no_reply_is_too_long_for_a_client() {
    let mut calculator = Calculator::new();
    assert_eq!(calculator.eval("10^19999").ok().len(), 20_000);
    assert_contains!(calculator.eval("10^20000").ok(), "≈ 1.00000000000000e20000", "too long");
    assert!((21_000..22_000).contains(&calculator.eval_to("10^19997/3", 1000).ok().len()));
    assert!(calculator.eval(&"x".repeat(20_000)).err().len() < 1000);
}

#[test]
fn units_convert_exactly_however_they_are_written() {
    let mut calculator = Calculator::new();
    for (value, from, to, expected) in [
        (1.0, "GiB", "GB", "1.073741824 GB"),
        (1.0, "GB", "Gbit", "8 Gbit"),
        (8.0, "Gb", "GB", "1 GB\nGb is taken as bits."),
        (1.0, "gb", "MB", "1000 MB\ngb is taken as bytes."),
        (1.0, "GIB", "Mebibytes", "1024 Mebibytes"),
        (1.0, "KB", "B", "1000 B"),
        (100.0, "mbps", "MB/s", "12.5 MB/s"),
        (100.0, "C", "F", "212 F"),
        (-40.0, "f", "°C", "-40 °C"),
        (0.1, "degrees Celsius", "K", "273.25 K"),
        (1.0, "J/(kg K)", "J/(g °C)", "0.001 J/(g °C)"),
        (1.5, "KM", "M", "1500 M"),
        (1500.0, "MS", "S", "1.5 S"),
        (250.0, "ML", "L", "0.25 L\nML is taken as milliliters."),
        (1.0, "ft", "in", "12 in"),
        (90.0, "min", "hours", "1.5 hours"),
        (60.0, "miles per hour", "km/h", "96.56064 km/h"),
        (1.0, "square feet", "m²", "0.09290304 m²"),
        (1.0, "dm3", "L", "1 L"),
        (1.0, "kilowatt-hour", "MJ", "3.6 MJ"),
        (1.0, "nautical mile", "m", "1852 m"),
        (1.0, "gallon", "L", "3.785411784 L\nVolumes are US measures."),
        (1.0, "m", "ft", "1250/381 ≈ 3.28083989501312 ft (approximate, 15 significant digits)"),
        (180.0, "deg", "rad", "≈ 3.14159265359 rad (approximate, 12 significant digits)"),
    ] {
        assert_eq!(calculator.convert(value, from, to).ok(), expected);
    }
    assert_contains!(calculator.convert(2.0, "years", "days").ok(), "730.5 days", "365.25");
}

#[test]
fn a_unit_is_never_an_expression_or_a_guess() {
    let mut calculator = Calculator::new();
    for unit in [
        "km + 5 km",
        "2 km",
        "km to m",
        "m; 5",
        "m) * (9",
        "m^99",
        "pi",
        "million m",
        "sqrt",
        "",
        "mw",
        "USD",
    ] {
        assert_contains!(calculator.convert(1.0, unit, "m").err(), "not a known unit");
        assert_contains!(calculator.convert(1.0, "m", unit).err(), "not a known unit");
    }
    for (from, to) in [("km", "kg"), ("rpm", "Hz")] {
        assert_contains!(calculator.convert(1.0, from, to).err(), "measure different things");
    }
}
