//! Bar charts as SVG, one panel under another.

const ROW_HEIGHT: usize = 22;
const LONGEST_BAR: f64 = 400.0;

pub struct Panel {
    pub title: String,
    /// The first is toolcrib's.
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub name: &'static str,
    pub value: f64,
    pub text: String,
}

pub fn svg(panels: &[Panel]) -> String {
    let (mut shapes, mut y) = (String::new(), 0);
    for Panel { title, bars } in panels {
        y += ROW_HEIGHT * 3 / 2;
        shapes += &format!("<text x='12' y='{y}' font-weight='bold'>{title}</text>\n");
        let largest = bars.iter().map(|bar| bar.value).fold(0.0, f64::max);
        for (position, Bar { name, value, text }) in bars.iter().enumerate() {
            y += ROW_HEIGHT;
            let (top, width) = (y - 13, (value / largest * LONGEST_BAR).round());
            let color = if position == 0 { "#0b6bcb" } else { "#9aa4af" };
            shapes += &format!(
                "<text x='12' y='{y}'>{name}</text>\
                 <rect x='140' y='{top}' width='{width}' height='16' fill='{color}'/>\
                 <text x='{}' y='{y}'>{text}</text>\n",
                width + 146.0
            );
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='630' height='{}' font-family='sans-serif' \
         font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n",
        y + ROW_HEIGHT
    )
}
