//! A workbook's text, which its cells refer to by number.

use std::collections::BTreeMap;

use super::records;
use crate::office::package::Package;
use crate::office::xml::Element;
use crate::problem::Result;

/// Fills in the strings that `wanted` has keys for. The table may be too large to hold.
pub fn look_up(
    package: &Package,
    part: Option<&str>,
    wanted: &mut BTreeMap<u32, String>,
) -> Result<()> {
    let mut wanted = wanted.iter_mut().peekable();
    let mut index = 0;
    if let (Some(part), Some(_)) = (part, wanted.peek()) {
        package.read(part, &mut |input| {
            records::each(input, "si", &mut |record| {
                if let Some((_, slot)) = wanted.next_if(|(wanted, _)| **wanted == index) {
                    *slot = records::parse(record, "si")?.iter().map(text).collect();
                }
                index += 1;
                Ok(wanted.peek().is_some())
            })
        })?;
    }
    wanted.next().map_or(Ok(()), |_| Err("the text of a cell is missing".into()))
}

/// Of an `si` or an `is`, without the readings that Japanese text has beside it.
pub fn text(item: &Element) -> String {
    let runs = [item].into_iter().chain(item.children.iter().filter(|it| it.name() == "r"));
    unescape(&runs.filter_map(|run| Some(run.child("t")?.text.as_str())).collect::<String>())
}

/// Excel writes a control character as `_x000D_`.
pub fn unescape(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once("_x") {
        plain += before;
        let digits = after.get(..5).and_then(|it| it.strip_suffix('_'));
        let escaped = digits.and_then(|it| char::from_u32(u32::from_str_radix(it, 16).ok()?));
        match escaped {
            Some(character) => plain.push(character),
            None => plain += "_x",
        }
        text = &after[if escaped.is_some() { 5 } else { 0 }..];
    }
    plain + text
}
