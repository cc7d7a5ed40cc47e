//! Functions that only integers have.

use dashu_base::{BitTest, Gcd, UnsignedAbs};
use dashu_int::fast_div::ConstDivisor;
use dashu_int::{IBig, UBig};

use crate::failure::{Outcome, invalid};
use crate::interval::Precision;
use crate::powers;
use crate::value::Value;

const MAX_FACTORS: u32 = 100_000;
const MAX_MODULAR_BITS: usize = 8192;

pub fn whole(x: &Value) -> Outcome<&IBig> {
    x.integer().map_or_else(
        || invalid("Factorials, gcd, lcm, isqrt and bit operations need exact integers, of at most 78,000 digits. Use round(x) first."),
        Ok,
    )
}

pub fn natural(x: &Value) -> Outcome<UBig> {
    UBig::try_from(whole(x)?.clone())
        .or_else(|_| invalid("Factorials, comb, perm, isqrt and shifts take no negative number."))
}

pub fn gcd(a: &Value, b: &Value) -> Outcome<Value> {
    let (a, b) = (whole(a)?.unsigned_abs(), whole(b)?.unsigned_abs());
    Ok(IBig::from(if a.is_zero() { b } else { a.gcd(b) }).into())
}

pub fn lcm(a: &Value, b: &Value, precision: Precision) -> Outcome<Value> {
    match gcd(a, b)? {
        zero if zero.is(0) => Ok(zero),
        common => Ok(a.divide(&common, precision)?.multiply(b, precision)?.abs()),
    }
}

/// Two to the given power, by which a shift multiplies or divides.
pub fn shift_factor(x: &Value, places: &Value, precision: Precision) -> Outcome<Value> {
    whole(x)?;
    natural(places)?;
    powers::power(&2.into(), places, precision)
}

pub fn permutations(n: &Value, k: &Value, precision: Precision) -> Outcome<Value> {
    let (n, k) = (natural(n)?, natural(k)?);
    if k > n {
        return Ok(0.into());
    }
    match u32::try_from(k) {
        Ok(count @ ..=MAX_FACTORS) => falling_product(&n.into(), count, precision),
        _ => invalid(format!("The number is too large: the size limit is {MAX_FACTORS} factors.")),
    }
}

/// `top × (top - 1) × …`, split in halves so that the long multiplications are few.
fn falling_product(top: &IBig, count: u32, precision: Precision) -> Outcome<Value> {
    match count {
        0 => Ok(1.into()),
        1 => Ok(top.clone().into()),
        _ => {
            let rest = falling_product(&(top - count / 2), count - count / 2, precision)?;
            falling_product(top, count / 2, precision)?.multiply(&rest, precision)
        }
    }
}

pub fn combinations(n: &Value, k: &Value, precision: Precision) -> Outcome<Value> {
    let (all, chosen) = (natural(n)?, natural(k)?);
    if chosen > all {
        return Ok(0.into());
    }
    let fewer = IBig::from((all - &chosen).min(chosen)).into();
    permutations(n, &fewer, precision)?.divide(&permutations(&fewer, &fewer, precision)?, precision)
}

/// Python's `pow(base, exponent, modulus)`.
pub fn modular_power(arguments: &[Value], precision: Precision) -> Outcome<Value> {
    let [Some(base), Some(exponent), Some(modulus)] = [0, 1, 2].map(|at| arguments[at].integer())
    else {
        return invalid("pow(base, exponent, modulus) needs three exact integers.");
    };
    if modulus.is_zero() {
        return invalid("Division by zero.");
    }
    if exponent.bit_len().max(modulus.bit_len()) > MAX_MODULAR_BITS {
        return invalid(format!(
            "The exponent or modulus is too large: the size limit is {MAX_MODULAR_BITS} bits."
        ));
    }
    let ring = ConstDivisor::new(modulus.unsigned_abs());
    let base = ring.reduce(base.clone());
    let Some(base) = (if *exponent < IBig::ZERO { base.inv() } else { Some(base) }) else {
        return invalid("The base has no inverse for this modulus.");
    };
    let residue = IBig::from(base.pow(&exponent.unsigned_abs()).residue());
    Value::from(residue).remainder(&arguments[2], precision)
}
