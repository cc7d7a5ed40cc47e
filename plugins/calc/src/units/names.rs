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
    ("shackle", "shackles", "15 fathoms"),
    ("franklin", "franklins", "coulomb / 2997924580"),
    ("galileo", "galileos", "cm/s^2"),
    ("gallileo", "gallileos", "galileo"),
    ("molar", "", "mol / L"),
    ("gph", "", "gallon / hour"),
    ("gpm", "", "gallon / minute"),
    ("imperial_mpg", "", "mile / imperial_gallon"),
    ("cycle", "cycles", "circle"),
    // fend's is a thousandth of a day.
    ("beat", "beats", "circle"),
    ("bpm", "", "beat / minute"),
    // Angles and doses get dimensions of their own. Otherwise 60 rpm would be 6.28 Hz, a lumen a candela, a lux a nit,
    // and a gray a sievert whatever the radiation.
    ("radian", "radians", "!"),
    ("steradian", "steradians", "radian^2"),
    ("sievert", "sieverts", "!"),
];

/// Symbols that take a short prefix, as in `mrad`.
pub const SYMBOLS: &[(&str, &str)] = &[("rad", "radian")];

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
    ("db", "dB"),
    ("gms", "g"),
    ("uk_mpg mpg_uk mpg_imp mpg_imperial", "imperial_mpg"),
    ("us_mpg mpg_us", "mpg"),
    ("kmpl", "(km/L)"),
];

/// Units with no one exact value, though fend gives them one.
pub fn is_inexact(word: &str) -> bool {
    let lower = word.to_lowercase();
    let kind = lower.split('_').next().unwrap_or_default();
    let kinds = "sol solar sidereal tropical anomalistic roman step grade firkin fir gr";
    // Daltons, which fend would take for days.
    is_among(kinds, kind) || word.ends_with("Da")
}

/// Whether `name` or its singular is one of `names`.
fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name.trim_end_matches('s'))
}

pub fn respell(word: &str) -> Option<String> {
    // Here the case decides.
    match word {
        "B" | "mHz" | "pA" | "kT" | "MAh" | "Mbar" => return None,
        "MS" => return Some("ms".to_owned()),
        "Cal" | "Calorie" | "Calories" => return Some("kcal".to_owned()),
        "gm" | "GM" => return Some("g".to_owned()),
        "r" => return Some("rev".to_owned()),
        // Ignoring case, fend would take nM for nautical miles.
        "mM" => return Some("millimolar".to_owned()),
        "uM" | "µM" | "μM" => return Some("micromolar".to_owned()),
        "nM" => return Some("nanomolar".to_owned()),
        "pM" => return Some("picomolar".to_owned()),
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
    let rest = word.strip_prefix(|c: char| "kmgtpezy".contains(c.to_ascii_lowercase()))?;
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
    let volumes = "gallon gal quart qt pint pt cup gill fluid_ounce floz tablespoon tbsp teaspoon tsp mpg gph gpm";
    is_among(volumes, name)
}

/// What the reader should know when `word` was taken as fend's `name`.
pub fn note(word: &str, name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let meanings = [
        (
            "year yr month mo decade century centurie millennium millennia ipy",
            "A year is taken as 365.25 days, and a month as a twelfth of that.",
        ),
        ("cal calorie", "A calorie is taken as 4.184 J. For food Calories, use kcal."),
        ("hp horsepower", "Horsepower is mechanical (745.7 W), not metric (735.5 W)."),
        ("cwt hundredweight", "A hundredweight is taken as 100 lb, as in the US."),
        ("ppt", "ppt is taken as parts per trillion."),
        ("tatami tatami_mat", "A tatami is taken as half a tsubo."),
    ];
    if let Some((_, meaning)) = meanings.iter().find(|(names, _)| is_among(names, &lower)) {
        Some((*meaning).to_owned())
    } else if is_us_volume(&lower) {
        Some("Volumes are US measures.".to_owned())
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
