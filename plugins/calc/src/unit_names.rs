//! Where the names and values of units, as people use them, differ from fend's.

/// Singular, plural and definition. These replace fend's rounded or mistaken ones, and fill gaps.
pub const DEFINITIONS: &[(&str, &str, &str)] = &[
    ("year", "years", "365.25 days"),
    ("parsec", "parsecs", "648000 au / pi"),
    ("british_thermal_unit", "british_thermal_units", "1055.05585262 J"),
    ("mmHg", "", "133.322387415 Pa"),
    ("dyne", "dynes", "1e-5 N"),
    ("sqdm", "", "dm^2"),
    ("cbdm", "", "dm^3"),
    ("shaku", "", "(10/33) m"),
    ("tsubo", "", "36 shaku^2"),
    ("imperial_gallon", "imperial_gallons", "4.54609 liters"),
    ("imperial_pint", "imperial_pints", "imperial_gallon / 8"),
    ("fluid_ounce", "fluid_ounces", "pint / 16"),
    ("long_ton", "long_tons", "2240 pounds"),
    ("metric_ton", "metric_tons", "1000 kg"),
    ("angstrom", "angstroms", "1e-10 m"),
    ("litre", "litres", "1000 cc"),
    ("bar", "bars", "1e5 Pa"),
    // A dimension of its own, or else 60 rpm would be 6.28 Hz.
    ("radian", "radians", "!"),
];

/// Spellings in lower case, and fend's name for them.
const SPELLINGS: &[(&str, &str)] = &[
    ("c °c ℃ degc celsius centigrade", "°C"),
    ("f °f ℉ degf fahrenheit", "°F"),
    ("k °k kelvin kelvins", "K"),
    ("in", "inch"),
    ("h", "hour"),
    ("s", "second"),
    ("ml", "mL"),
    ("fl_oz", "floz"),
    ("b", "bit"),
    ("kmph", "kph"),
    ("kt kts", "knot"),
    ("mbar", "millibar"),
    ("mah", "mAh"),
    ("mhz", "MHz"),
    ("pa", "Pa"),
    ("kpa", "kPa"),
    ("kwh", "kWh"),
    ("kw", "kW"),
    ("mcg", "microgram"),
    ("yrs", "year"),
];

/// Units whose value is only a measurement, though fend takes it as exact.
pub fn is_measured(word: &str) -> bool {
    let lower = word.to_lowercase();
    let kind = lower.split('_').next().unwrap_or_default();
    ["sol", "sols", "solar", "sidereal", "tropical", "anomalistic"].contains(&kind)
}

pub fn respell(word: &str) -> Option<String> {
    // Here the case decides.
    match word {
        "B" | "mHz" | "pA" | "kT" | "MAh" | "Mbar" => return None,
        "MS" => return Some("ms".to_owned()),
        "Cal" | "Calorie" | "Calories" => return Some("kcal".to_owned()),
        "Nm" => return Some("(N*m)".to_owned()),
        _ => {}
    }
    let lower = word.to_lowercase();
    let bare =
        ["degrees_", "degree_", "deg_", "°_"].iter().find_map(|start| lower.strip_prefix(start));
    let is_spelled = |names: &str| names.split(' ').any(|name| name == bare.unwrap_or(&lower));
    if let Some((_, name)) = SPELLINGS.iter().find(|(names, _)| is_spelled(names)) {
        return Some((*name).to_owned());
    }
    match lower.strip_prefix("us_") {
        Some(volume) if is_us_volume(volume) => Some(volume.to_owned()),
        _ => data_size(word),
    }
}

/// `GB` is bytes and `Gb` is bits. With no capitals to go by, `gb` is bytes and `gbps` is bits.
fn data_size(word: &str) -> Option<String> {
    let rest = word.strip_prefix(|c: char| "kmgtpe".contains(c.to_ascii_lowercase()))?;
    let (binary, rest) = rest.strip_prefix(['i', 'I']).map_or(("", rest), |rest| ("i", rest));
    let prefix = match (&word[..1], binary) {
        ("k" | "K", "") => "k".to_owned(),
        (letter, _) => letter.to_uppercase() + binary,
    };
    let base = match (rest, &*rest.to_lowercase()) {
        ("Bps", _) => return Some(format!("({prefix}B/s)")),
        (_, "bps") => "bps",
        ("b", _) if word.starts_with(char::is_uppercase) => "b",
        (_, "bit" | "bits") => "b",
        (_, "b" | "byte" | "bytes") => "B",
        _ => return None,
    };
    Some(prefix + base)
}

fn is_us_volume(name: &str) -> bool {
    let volumes =
        "gallon gal quart qt pint pt cup gill fluid_ounce floz tablespoon tbsp teaspoon tsp";
    volumes.split(' ').any(|volume| volume == name.trim_end_matches('s'))
}

/// What the reader should know when `word` was taken as fend's `name`.
pub fn note(word: &str, name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let calendar =
        ["year", "yr", "month", "mo", "decade", "century", "centurie", "millennium", "millennia"];
    if calendar.contains(&lower.trim_end_matches('s')) {
        Some("A year is taken as 365.25 days, and a month as a twelfth of that.".to_owned())
    } else if is_us_volume(&lower) {
        Some("Volumes are US measures.".to_owned())
    } else if ["cal", "calorie"].contains(&lower.trim_end_matches('s')) {
        Some("A calorie is taken as 4.184 J. For food Calories, use kcal.".to_owned())
    } else if name == "mL" && word.starts_with('M') {
        Some(format!("{word} is taken as milliliters."))
    } else if word.ends_with("BPS") {
        Some(format!("{word} is taken as bits a second."))
    } else if word.ends_with('b') && data_size(word).is_some() || word == "b" {
        Some(format!("{word} is taken as {}.", if name.ends_with('B') { "bytes" } else { "bits" }))
    } else {
        None
    }
}
