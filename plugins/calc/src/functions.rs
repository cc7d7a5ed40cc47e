//! Every operator, function and constant, by name.

use dashu_base::SquareRoot;
use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::dates;
use crate::failure::{Outcome, excerpt, invalid};
use crate::integers::{self, natural, shift_factor, whole};
use crate::interval::Precision;
use crate::powers::{self, exp, ln, log, power, sqrt};
use crate::quantity::{Quantity, numbers};
use crate::statistics::{self as stats, percentile, population_variance, sorted, variance};
use crate::trigonometry::{self as trig, degree, pi};
use crate::value::{Value, round_half_even};

const MODULES: [&str; 4] = ["math.", "np.", "numpy.", "statistics."];

type Pairwise = fn(&Value, &Value, Precision) -> Outcome<Value>;
type Variadic = fn(&[Value], Precision) -> Outcome<Value>;

/// Names, separated by spaces with the usual one first, and what they do.
pub struct Function(&'static str, Body);

enum Body {
    Constant(fn(Precision) -> Outcome<Value>),
    One(fn(&Value, Precision) -> Outcome<Value>),
    Two(Pairwise),
    /// Takes this many arguments, or one more.
    Optional(usize, Variadic),
    /// Takes one list, or its numbers as arguments.
    List(Variadic),
    /// Likewise, but gives a list.
    ListToList(fn(&[Value], Precision) -> Outcome<Vec<Value>>),
    /// Takes a list and a number, which may have a default.
    Ranked(Option<i32>, fn(&[Value], &Value, Precision) -> Outcome<Quantity>),
    /// Takes two lists of one length.
    Paired(fn(&[Value], &[Value], Precision) -> Outcome<Quantity>),
    /// Takes a date, or its year, month and day.
    Date,
}

use Body::{Constant, Date, List, ListToList, One, Optional, Paired, Ranked, Two};

static FUNCTIONS: &[Function] = &[
    Function("+", Two(Value::add)),
    Function("-", Two(Value::subtract)),
    Function("*", Two(Value::multiply)),
    Function("/", Two(Value::divide)),
    Function("//", Two(Value::floor_divide)),
    Function("% mod", Two(Value::remainder)),
    Function("^", Two(power)),
    Function("&", Two(|a, b, _| Ok((whole(a)? & whole(b)?).into()))),
    Function("|", Two(|a, b, _| Ok((whole(a)? | whole(b)?).into()))),
    Function("~", One(|x, _| Ok((!whole(x)?).into()))),
    Function("<<", Two(|x, n, p| x.multiply(&shift_factor(x, n, p)?, p))),
    Function(">>", Two(|x, n, p| x.floor_divide(&shift_factor(x, n, p)?, p))),
    Function("pi π", Constant(|p| Ok(pi(p)))),
    Function("tau τ", Constant(|p| pi(p).multiply(&2.into(), p))),
    Function("e", Constant(|p| exp(&1.into(), p))),
    Function("phi φ", Constant(|p| sqrt(&5.into(), p)?.add(&1.into(), p)?.divide(&2.into(), p))),
    Function("neg", One(|x, _| Ok(x.negate()))),
    Function("abs fabs", One(|x, _| Ok(x.abs()))),
    Function("sign", One(|x, _| Ok((x.sign("whether an inexact value is zero")? as i32).into()))),
    Function("floor", One(|x, p| x.to_integer(RBig::floor, p))),
    Function("ceil", One(|x, p| x.to_integer(RBig::ceil, p))),
    Function("trunc int", One(|x, p| x.to_integer(RBig::trunc, p))),
    Function("round", Optional(1, round)),
    Function("pow power", Optional(2, pow)),
    Function("sqrt √", One(sqrt)),
    Function("cbrt", One(|x, p| powers::root(x, &3.into(), p))),
    Function("root", Two(powers::root)),
    Function("hypot", List(|x, p| sqrt(&stats::sum_of_squares(x, p)?, p))),
    Function("exp", One(exp)),
    Function("expm1", One(|x, p| exp(x, p)?.subtract(&1.into(), p))),
    Function("ln", One(ln)),
    Function(
        "log",
        Optional(1, |x, p| x.get(1).map_or_else(|| ln(&x[0], p), |base| log(&x[0], base, p))),
    ),
    Function("log2", One(|x, p| log(x, &2.into(), p))),
    Function("log10", One(|x, p| log(x, &10.into(), p))),
    Function("log1p", One(|x, p| ln(&x.add(&1.into(), p)?, p))),
    Function("sin", One(trig::sin)),
    Function("cos", One(trig::cos)),
    Function("tan", One(trig::tan)),
    Function("asin arcsin", One(trig::asin)),
    Function("acos arccos", One(trig::acos)),
    Function("atan arctan", One(trig::atan)),
    Function("atan2 arctan2", Two(trig::atan2)),
    Function("sinh", One(trig::sinh)),
    Function("cosh", One(trig::cosh)),
    Function("tanh", One(trig::tanh)),
    Function("asinh arcsinh", One(trig::asinh)),
    Function("acosh arccosh", One(trig::acosh)),
    Function("atanh arctanh", One(trig::atanh)),
    Function("radians °", One(|x, p| x.multiply(&degree(p)?, p))),
    Function("degrees", One(|x, p| x.divide(&degree(p)?, p))),
    Function("max", List(|x, p| fold(x[0].clone(), x, Value::max, p))),
    Function("min", List(|x, p| fold(x[0].clone(), x, min, p))),
    Function("sum fsum", List(stats::sum)),
    Function("prod", List(stats::product)),
    Function("len count", List(|x, _| Ok(IBig::from(x.len()).into()))),
    Function("mean avg average fmean", List(stats::mean)),
    Function("geometric_mean geomean", List(stats::geometric_mean)),
    Function("harmonic_mean harmean", List(stats::harmonic_mean)),
    Function("median", List(|x, p| percentile(x, &50.into(), p))),
    Function("median_low", List(|x, p| Ok(sorted(x, p)?.swap_remove((x.len() - 1) / 2)))),
    Function("median_high", List(|x, p| Ok(sorted(x, p)?.swap_remove(x.len() / 2)))),
    Function("mode", List(|x, p| Ok(stats::modes(x, p)?.swap_remove(0)))),
    Function("multimode", ListToList(stats::modes)),
    Function("variance var.s", List(variance)),
    Function("pvariance var.p np.var numpy.var", List(population_variance)),
    Function("stdev stdev.s", List(|x, p| sqrt(&variance(x, p)?, p))),
    Function("pstdev stdev.p np.std numpy.std", List(|x, p| sqrt(&population_variance(x, p)?, p))),
    Function("percentile", Ranked(None, |x, n, p| percentile(x, n, p).map(Quantity::Number))),
    Function("quantiles", Ranked(Some(4), |x, n, p| stats::quantiles(x, n, p).map(Quantity::List))),
    Function("covariance", Paired(|x, y, p| stats::covariance(x, y, p).map(Quantity::Number))),
    Function("correlation", Paired(|x, y, p| stats::correlation(x, y, p).map(Quantity::Number))),
    Function(
        "linear_regression",
        Paired(|x, y, p| stats::linear_regression(x, y, p).map(Quantity::List)),
    ),
    Function("date", Date),
    Function("weekday", Date),
    Function("factorial !", One(|n, p| integers::permutations(n, n, p))),
    Function("comb ncr binomial", Two(integers::combinations)),
    Function("perm npr", Two(integers::permutations)),
    Function("gcd", List(|x, p| fold(0.into(), x, |a, b, _| integers::gcd(a, b), p))),
    Function("lcm", List(|x, p| fold(1.into(), x, integers::lcm, p))),
    Function("isqrt", One(|n, _| Ok(IBig::from(natural(n)?.sqrt()).into()))),
    Function("xor", Two(|a, b, _| Ok((whole(a)? ^ whole(b)?).into()))),
];

pub fn find(name: &str) -> Outcome<&'static Function> {
    let named = |name| FUNCTIONS.iter().find(|f| f.0.split(' ').any(|known| known == name));
    let bare = MODULES.iter().find_map(|module| name.strip_prefix(module)).unwrap_or(name);
    named(name).or_else(|| named(bare)).map_or_else(|| unknown(bare), Ok)
}

fn unknown<T>(name: &str) -> Outcome<T> {
    if ["std", "stddev", "sd", "var"].contains(&name) {
        return invalid(format!(
            "`{name}` is ambiguous. Use stdev or variance for a sample, and pstdev or pvariance \
             for a whole population."
        ));
    }
    let names = FUNCTIONS.iter().map(Function::name);
    let names: Vec<_> = names.filter(|name| name.starts_with(char::is_alphabetic)).collect();
    invalid(format!(
        "Unknown name {}. There are no variables or units (the convert tool has units). The names \
         are: {}.",
        excerpt(name),
        names.join(", ")
    ))
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.0.split(' ').next().unwrap_or_default()
    }

    pub fn takes_list(&self) -> bool {
        matches!(self.1, List(_) | ListToList(_) | Ranked(..) | Paired(_))
    }

    pub fn check_count(&self, count: usize) -> Outcome<()> {
        let (counts, wanted) = match self.1 {
            Constant(_) => (0..=0, "no arguments; write a product with *"),
            One(_) => (1..=1, "1 argument in parentheses"),
            Two(_) => (2..=2, "2 arguments in parentheses"),
            Optional(1, _) => (1..=2, "1 or 2 arguments in parentheses"),
            Optional(least, _) => (least..=least + 1, "2 or 3 arguments in parentheses"),
            _ => (1..=usize::MAX, "1 or more arguments in parentheses"),
        };
        if counts.contains(&count) {
            return Ok(());
        }
        let hint = if count > 1 { " A comma separates arguments, never digits." } else { "" };
        invalid(format!("{} takes {wanted}, but got {count}.{hint}", self.name()))
    }

    pub fn apply(&self, arguments: &[Quantity], precision: Precision) -> Outcome<Quantity> {
        if arguments.iter().any(Quantity::is_temporal) {
            return dates::apply(self.name(), arguments);
        }
        let values = match arguments {
            [Quantity::List(values)] if self.takes_list() => Some(values.clone()),
            _ => numbers(arguments),
        };
        let value = match (&self.1, values, arguments) {
            (Constant(body), ..) => body(precision),
            (One(body), Some(x), _) => body(&x[0], precision),
            (Two(body), Some(x), _) => body(&x[0], &x[1], precision),
            (Optional(_, body) | List(body), Some(x), _) => body(&x, precision),
            (ListToList(body), Some(x), _) => return body(&x, precision).map(Quantity::List),
            (Ranked(_, body), _, [Quantity::List(x), Quantity::Number(n)]) => {
                return body(x, n, precision);
            }
            (Ranked(Some(n), body), _, [Quantity::List(x)]) => {
                return body(x, &(*n).into(), precision);
            }
            (Paired(body), _, [Quantity::List(x), Quantity::List(y)]) if x.len() == y.len() => {
                return body(x, y, precision);
            }
            (Date, Some(x), _) => return dates::apply(self.name(), &[dates::from_numbers(&x)?]),
            _ => invalid(format!("`{}` takes {}.", self.name(), self.shape())),
        };
        value.map(Quantity::Number)
    }

    fn shape(&self) -> &'static str {
        match self.1 {
            List(_) | ListToList(_) => "one list, or only numbers",
            Ranked(..) => "a list and then a number, as in ([1, 2, 3], 4)",
            Paired(_) => "two lists of the same length, as in ([1, 2, 3], [2, 4, 7])",
            _ => "no list",
        }
    }
}

fn fold(start: Value, values: &[Value], step: Pairwise, precision: Precision) -> Outcome<Value> {
    values.iter().try_fold(start, |result, value| step(&result, value, precision))
}

fn min(a: &Value, b: &Value, precision: Precision) -> Outcome<Value> {
    Ok(a.negate().max(&b.negate(), precision)?.negate())
}

fn pow(arguments: &[Value], precision: Precision) -> Outcome<Value> {
    match arguments {
        [base, exponent] => power(base, exponent, precision),
        _ => integers::modular_power(arguments, precision),
    }
}

fn round(arguments: &[Value], precision: Precision) -> Outcome<Value> {
    let scale = match arguments.get(1) {
        None => 1.into(),
        Some(places) if places.integer().is_some() => power(&10.into(), places, precision)?,
        Some(_) => return invalid("round(x, places) needs a whole number of places."),
    };
    let scaled = arguments[0].multiply(&scale, precision)?;
    scaled.to_integer(round_half_even, precision)?.divide(&scale, precision)
}
