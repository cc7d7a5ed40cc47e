//! How a number in one unit becomes a number in another. fend supplies only scales and offsets.

use dashu_ratio::RBig;

use super::library::{Library, Unit};
use crate::failure::{Outcome, excerpt, invalid};

/// `x` becomes `offset + scale * x`, or `scale / x` for an inverse.
pub struct Relation {
    scale: RBig,
    offset: RBig,
    is_inverse: bool,
    /// Whether one turn of an angle stands for one cycle of a frequency.
    counts_turns: bool,
    pub is_exact: bool,
}

impl Relation {
    pub fn between(library: &mut Library, source: &Unit, target: &Unit) -> Outcome<Self> {
        let mut relation = Self::between_formulas(library, source, target)?;
        relation.offset *= &target.divisor;
        relation.scale *=
            &target.divisor * source.divisor.pow(if relation.is_inverse { 1 } else { -1 });
        Ok(relation)
    }

    fn between_formulas(library: &mut Library, source: &Unit, target: &Unit) -> Outcome<Self> {
        let (from, to) = (&*source.formula, &*target.formula);
        if let Some(relation) = direct(library, from, to) {
            return Ok(relation);
        }
        let mut measures = |formula, kind| library.image(1, formula, kind).is_some();
        let is_temperature = measures(from, "K") || measures(to, "K");
        let (spins_before, spins_after) = (measures(from, "rpm"), measures(to, "rpm"));
        let relation = if spins_before || spins_after {
            let other = if spins_before { target } else { source };
            let turns = format!("({})*circle", other.formula);
            let (spin_from, spin_to) = if spins_before { (from, &*turns) } else { (&*turns, to) };
            let frequency = direct(library, spin_from, spin_to);
            let spelling = other.formula.to_lowercase();
            let is_hertz = spelling.contains("hz") || spelling.contains("hertz");
            if frequency.as_ref().is_some_and(|frequency| !frequency.is_exact && !is_hertz) {
                return invalid(format!(
                    "{} is ambiguous here: it could count cycles or radians, which differ by 2π. \
                     Write Hz or rad/s.",
                    excerpt(&other.label)
                ));
            }
            let relation = frequency.or_else(|| inverse(library, from, to, "circle"));
            relation.map(|relation| Self { counts_turns: true, ..relation })
        } else if is_temperature {
            // Its zero is arbitrary, so it has no inverse.
            None
        } else {
            inverse(library, from, to, "unitless")
        };
        let (from, to) = (excerpt(&source.label), excerpt(&target.label));
        let mismatch = format!("Can't convert {from} to {to}: they measure different things.");
        relation.map_or_else(|| invalid(mismatch), Ok)
    }

    /// Whether amounts in the two units can be added up.
    pub fn is_proportional(&self) -> bool {
        self.is_exact && !self.is_inverse && self.offset.is_zero()
    }

    pub fn is_identity(&self) -> bool {
        self.is_proportional() && self.scale.is_one()
    }

    pub fn apply(&self, value: &RBig) -> Outcome<RBig> {
        match self.is_inverse {
            true if value.is_zero() => {
                invalid("These units are inverses, and zero has no inverse.")
            }
            true => Ok(&self.scale / value),
            false => Ok(&self.offset + &self.scale * value),
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = &'static str> {
        let turns = self.counts_turns.then_some("One cycle is taken as one turn: 360°, or 2π rad.");
        let inverse =
            self.is_inverse.then_some("The units are inverses: more of one is less of the other.");
        turns.into_iter().chain(inverse)
    }
}

fn direct(library: &mut Library, from: &str, to: &str) -> Option<Relation> {
    let (offset, _) = library.image(0, from, to)?;
    let (one, is_exact) = library.image(1, from, to)?;
    Some(Relation {
        scale: one - &offset,
        offset,
        is_inverse: false,
        counts_turns: false,
        is_exact,
    })
}

/// For two values whose product is one `whole`.
fn inverse(library: &mut Library, from: &str, to: &str, whole: &str) -> Option<Relation> {
    let product = direct(library, &format!("({from})*({to})"), whole)?;
    Some(Relation { scale: RBig::ONE / &product.scale, is_inverse: true, ..product })
}
