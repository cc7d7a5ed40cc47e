//! What a chart plots, and what a SmartArt diagram says.

use super::package::Package;
use super::xml::Element;
use crate::problem::Result;
use crate::sheets::values::Format;

pub fn chart(package: &Package, part: Option<&str>) -> Result<String> {
    let mut text = String::new();
    let mut is_1904 = false;
    for chart in package.all(part, &["date1904", "chart"])? {
        if chart.name() == "date1904" {
            is_1904 = !matches!(chart.get("val").as_deref(), Some("0" | "false"));
            continue;
        }
        let words = |title: &Element| {
            Some(joined(title, "t", "") + &joined(title, "v", " ")).filter(|it| !it.is_empty())
        };
        let title = chart.child("title").and_then(words).map(|it| format!(": {it}"));
        text += &format!("\n[Chart{}]\n", title.unwrap_or_default());
        let axes = chart.child("plotArea").into_iter().flat_map(|it| it.find("title"));
        text.extend(axes.filter_map(words).map(|it| format!("[Axis: {it}]\n")));
        let mut categories = String::new();
        for series in chart.find("ser") {
            let values = |names: [&str; 2]| {
                let list = names.iter().find_map(|name| series.child(name));
                list.map(|list| points(list, is_1904)).unwrap_or_default()
            };
            let own = values(["cat", "xVal"]);
            if own != categories {
                text += &format!("| | {own} |\n");
                categories = own;
            }
            let name = series.child("tx").map(|it| joined(it, "v", " ")).unwrap_or_default();
            text += &format!("| {name} | {} |\n", values(["val", "yVal"]));
        }
    }
    Ok(text)
}

/// A point with no value is left out of the file, so each says where it belongs.
fn points(list: &Element, is_1904: bool) -> String {
    // Only a list of numbers has one.
    let format = list.find("formatCode").first().map(|code| Format::of(&code.text));
    let mut values = Vec::new();
    for point in list.find("lvl").first().unwrap_or(&list).find("pt") {
        let index = point.get("idx").and_then(|it| it.parse::<u16>().ok()).map_or(0, usize::from);
        values.resize(index.max(values.len()), String::new());
        let value = joined(point, "v", "");
        let shown = format.and_then(|format| Some(format.show(value.parse().ok()?, is_1904)));
        values.push(shown.unwrap_or(value));
    }
    values.join(" | ")
}

pub fn diagram(package: &Package, part: Option<&str>) -> Result<String> {
    let texts = package.all(part, &["p"])?.into_iter().map(|it| joined(&it, "t", ""));
    let lines: String =
        texts.filter(|text| !text.is_empty()).map(|text| format!("- {text}\n")).collect();
    Ok(format!("\n[Diagram]\n{lines}"))
}

fn joined(element: &Element, name: &str, separator: &str) -> String {
    element.find(name).iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(separator)
}
