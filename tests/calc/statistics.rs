//! Statistics in `eval`. The second suite compares them with Python's.

use super::{assert_errors, assert_results};

#[test]
fn statistics_are_exact() {
    assert_results(&[
        ("median(7, 1, 3)", "3"),
        ("statistics.median([7, 1, 3, 4])", "3.5"),
        ("median_low(7, 1, 3, 4) * 10 + median_high(7, 1, 3, 4)", "34"),
        ("median(5)", "5"),
        ("median(sqrt(2), 2, pi, sqrt(2), 3)", "2"),
        ("mode(3, 1, 1, 3, 2)", "3"),
        ("multimode([3, 1, 1, 3, 2])", "[3, 1]"),
        ("variance(1, 2, 3, 4, 5)", "2.5"),
        ("pvariance(1, 2, 3, 4, 5)", "2"),
        ("stdev(1e30 + 1, 1e30 + 2, 1e30 + 3)", "1"),
        ("pstdev([2, 4, 4, 4, 5, 5, 7, 9])", "2"),
        ("stdev(1, 2)", "≈ 0.707106781186548 (approximate, 15 significant digits)"),
        ("geometric_mean(54, 24, 36)", "36"),
        ("harmonic_mean(40, 60)", "48"),
        ("percentile([1, 2, 3, 4], 90)", "3.7"),
        (
            "percentile([0, 100], 0.9)",
            "0.9\nPercentiles run from 0 to 100 here: for the 90th, write 90, not 0.9.",
        ),
        ("quantiles([1, 2, 3, 4])", "[1.25, 2.5, 3.75]"),
        ("quantiles([1, 2, 3, 4], n=2)", "[2.5]"),
        ("covariance([1, 2, 3], [2, 4, 7])", "2.5"),
        ("correlation([1, 2, 3], [6, 4, 2])", "-1"),
        ("linear_regression([1, 2, 3], [3, 5, 7])", "[2, 1]"),
    ]);
}

#[test]
fn a_sample_is_never_taken_for_a_population() {
    assert_results(&[
        ("np.var([1, 3])", "1"),
        ("np.std([1, 3])", "1"),
        ("VAR.P(1, 3)", "1"),
        ("VAR.S(1, 3)", "2"),
    ]);
    assert_errors(&[("std(1, 3)", "pstdev"), ("var(1, 3)", "ambiguous")]);
}

#[test]
fn data_that_has_no_such_statistic_is_refused() {
    assert_errors(&[
        ("stdev(5)", "at least two values"),
        ("median()", "1 or more arguments"),
        ("geometric_mean(-1, -4)", "no negative number"),
        ("correlation([1, 2], [5, 5])", "all equal"),
        ("correlation([1, 2], [1, 2, 3])", "same length"),
        ("mean([1, 2], [3, 1])", "one list"),
        ("percentile([1, 2], 101)", "0 to 100"),
        ("percentile(1, 2, 50)", "a list and then a number"),
        ("quantiles([1, 2], 10^9)", "2 to 100"),
        ("quantiles([1, 2]) + 1", "no list"),
        ("mode(sqrt(2)^2, 2, 3)", "Can't settle"),
    ]);
}
