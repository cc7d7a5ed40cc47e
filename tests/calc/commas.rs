//! Thousands separators and decimal commas in `eval`.

use super::{assert_errors, assert_results};

#[test]
fn a_comma_inside_a_number_is_refused() {
    assert_errors(&[
        ("1,5 + 1", "comma"),
        ("1,250.50 * 2", "comma"),
        ("(1,5)", "comma"),
        ("sqrt(1,5)", "comma"),
        ("sum(1,5;2,5)", "comma"),
        ("sum(1,250.50,3,400.25)", "The comma in `1,250.50`"),
        ("sum([1,250.50,75])", "The comma in `1,250.50`"),
        ("sum(1,250.50)", "The comma in `1,250.50`"),
        ("sum(1,250,3,400)", "The comma in `1,250`"),
        ("sum(125,250.50,300,400.25)", "The comma in `125,250.50`"),
        ("sum(1,250 + 3,400)", "The comma in `1,250`"),
        ("mean(1,250,500,2,340,100)", "The comma in `1,250`"),
        ("max(1,000)", "The comma in `1,000`"),
        ("sum(1,500, 2,500)", "The comma in `1,500`"),
        ("round(12,500 * 1.08)", "The comma in `12,500`"),
        ("log(1,500)", "The comma in `1,500`"),
        ("sum(1,5, 2,5)", "The comma in `1,5`"),
        ("sum(1,5 + 2,5)", "The comma in `1,5`"),
        ("sum(1.250,50,3.400,25)", "The comma in `1.250,50`"),
        ("round(3,7)", "The comma in `3,7`"),
    ]);
}

#[test]
fn other_thousands_separators_are_named() {
    let expressions = ["1 250 + 1", "1\u{202f}250 + 1", "1'250 + 1", "1.250.000 + 1"];
    assert_errors(&expressions.map(|expression| (expression, "no thousands separator")));
}

#[test]
fn a_plain_list_needs_no_spaces() {
    assert_results(&[
        ("sum(100,200,300)", "600"),
        ("sum(100,200.5,300)", "600.5"),
        ("sum(50,100,150)", "300"),
        ("sum(1,2,3,4)", "10"),
        ("sum(1,250,1250)", "1501"),
        ("sum(1,2,\n3,4)", "10"),
        ("sum(1, 250.50, 3, 400.25)", "654.75"),
        ("max(1,500)", "500"),
        ("round(2.675,2)", "2.68"),
        ("round(100/3,5)", "33.33333"),
    ]);
}

#[test]
fn a_list_with_a_second_reading_says_which_was_taken() {
    assert_results(&[("sum(1,250,75)", "326\n`1,250` is taken as two numbers.")]);
}
