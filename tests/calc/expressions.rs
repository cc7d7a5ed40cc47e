//! Arithmetic in `eval`.

use super::{Calculator, assert_errors, assert_results};
use crate::assert_contains;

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
