//! What a chart plots, and what a SmartArt diagram says.

use super::package::Package;
use super::xml::Element;
use crate::problem::Result;

pub fn chart(package: &Package, part: Option<&str>) -> Result<String> {
    let mut text = String::new();
    for chart in package.all(part, &["chart"])? {
        let title = chart.child("title").map(|it| format!(": {}", joined(it, "t", "")));
        text += &format!("\n[Chart{}]\n", title.unwrap_or_default());
        let mut categories = String::new();
        for series in chart.find("ser") {
            let values = |names: [&str; 2]| {
                names.iter().find_map(|name| series.child(name)).map(points).unwrap_or_default()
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
fn points(list: &Element) -> String {
    let mut values = Vec::new();
    for point in list.find("lvl").first().unwrap_or(&list).find("pt") {
        let index = point.get("idx").and_then(|it| it.parse::<u16>().ok()).map_or(0, usize::from);
        values.resize(index.max(values.len()), String::new());
        values.push(joined(point, "v", ""));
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
