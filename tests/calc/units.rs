//! `convert`.

use super::Calculator;
use crate::assert_contains;
use crate::harness::json;

#[test]
fn units_convert_exactly_however_they_are_written() {
    let mut calculator = Calculator::new();
    for (value, from, to, expected) in [
        (1.0, "GiB", "GB", "1.073741824 GB"),
        (1.0, "GB", "Gbit", "8 Gbit"),
        (8.0, "Gb", "GB", "1 GB\nGb is taken as bits."),
        (1.0, "gb", "MB", "1000 MB\ngb is taken as bytes."),
        (1.0, "GIB", "Mebibytes", "1024 Mebibytes"),
        (1.0, "KB", "B", "1000 B"),
        (100.0, "mbps", "MB/s", "12.5 MB/s"),
        (100.0, "C", "F", "212 F"),
        (-40.0, "f", "°C", "-40 °C"),
        (0.1, "degrees Celsius", "K", "273.25 K"),
        (1.0, "J/(kg K)", "J/(g °C)", "0.001 J/(g °C)"),
        (1.5, "KM", "M", "1500 M"),
        (1500.0, "MS", "S", "1.5 S"),
        (250.0, "ML", "L", "0.25 L\nML is taken as milliliters."),
        (1.0, "MMOL", "mol", "0.001 mol"),
        (1.0, "MWH", "kWh", "1000 kWh"),
        (1.0, "uM", "nM", "1000 nM"),
        (5.0, "mM", "M", "0.005 M"),
        (1.0, "zb", "EB", "1000 EB\nzb is taken as bytes."),
        (1.0, "ft", "in", "12 in"),
        (90.0, "min", "hours", "1.5 hours"),
        (60.0, "miles per hour", "km/h", "96.56064 km/h"),
        (1.0, "square feet", "m²", "0.09290304 m²"),
        (1.0, "dm3", "L", "1 L"),
        (1.0, "kilowatt-hour", "MJ", "3.6 MJ"),
        (1.0, "nautical mile", "m", "1852 m"),
        (1.0, "gallon", "L", "3.785411784 L\nVolumes are US measures."),
        (1.0, "m", "ft", "1250/381 ≈ 3.28083989501312 ft (approximate, 15 significant digits)"),
        (180.0, "deg", "rad", "≈ 3.14159265359 rad (approximate, 12 significant digits)"),
    ] {
        assert_eq!(calculator.convert(value, from, to).ok(), expected);
    }
    assert_contains!(calculator.convert(1.0, "hp", "W").ok(), "not metric");
    assert_contains!(calculator.convert(2.0, "years", "days").ok(), "730.5 days", "365.25");
}

#[test]
fn a_unit_is_never_an_expression_or_a_guess() {
    let mut calculator = Calculator::new();
    for unit in [
        "km + 5 km",
        "2 km",
        "km to m",
        "m; 5",
        "m) * (9",
        "m^99",
        "pi",
        "million m",
        "sqrt",
        "steps",
        "kDa",
        "mw",
        "USD",
        "1/2 m",
        "m/0 s",
    ] {
        assert_contains!(calculator.convert(1.0, unit, "m").err(), "not a known unit");
        assert_contains!(calculator.convert(1.0, "m", unit).err(), "not a known unit");
    }
    assert_contains!(calculator.convert(1.0, "m", "").err(), "not a known unit");
    assert_contains!(calculator.convert(1.0, "T", "G").err(), "ambiguous", "tesla");
    for (from, to) in [
        ("km", "kg"),
        ("rad", "%"),
        ("lumen", "candela"),
        ("lux", "nit"),
        ("Gy", "Sv"),
        ("°C", "1/K"),
        ("rad/m", "cm^-1"),
        ("N m rpm", "W"),
    ] {
        assert_contains!(calculator.convert(1.0, from, to).err(), "measure different things");
    }
}

#[track_caller]
fn assert_conversions(cases: &[(f64, &str, &str, &str)], note: &str) {
    let mut calculator = Calculator::new();
    for (value, from, to, expected) in cases {
        let reply = calculator.convert(*value, from, to).ok().to_owned();
        assert!(reply.lines().next().unwrap().contains(expected), "{from} to {to}: {reply}");
        assert_contains!(reply, note);
    }
}

#[test]
fn inverse_units_are_inverted() {
    assert_conversions(
        &[
            (30.0, "mpg", "L/100km", "≈ 7.84048611111111 L/100km"),
            (30.0, "imperial mpg", "l/100 km", "≈ 9.41603121106074 l/100 km"),
            (8.0, "liters per 100 km", "km/L", "12.5 km/L"),
            (20.0, "kWh/100km", "km/kWh", "5 km/kWh"),
            (5.0, "min/km", "km/h", "12 km/h"),
            (50.0, "Hz", "ms", "20 ms"),
            (4.0, "ohm", "siemens", "0.25 siemens"),
            (500.0, "nm", "cm⁻¹", "20000 cm⁻¹"),
            (120.0, "rpm", "s", "0.5 s"),
        ],
        "The units are inverses",
    );
    let mut calculator = Calculator::new();
    assert_contains!(calculator.convert(30.0, "mpg", "km/L").ok(), "US measures");
    assert_contains!(calculator.convert(0.0, "mpg", "L/100km").err(), "zero has no inverse");
    assert_eq!(calculator.convert(150.0, "Wh/km", "kWh/100km").ok(), "15 kWh/100km");
    assert_eq!(calculator.convert(5.0, "g/100g", "%").ok(), "5 %");
}

#[test]
fn a_cycle_is_one_turn() {
    assert_conversions(
        &[
            (60.0, "rpm", "Hz", "1 Hz"),
            (50.0, "Hz", "rpm", "3000 rpm"),
            (60.0, "rpm", "1/s", "1 1/s"),
            (1.0, "Hz", "rad/s", "≈ 6.28318530718 rad/s"),
            (1000.0, "rad/s", "kHz", "≈ 0.159154943092 kHz"),
            (720.0, "deg/s", "Hz", "2 Hz"),
            (120.0, "beats per minute", "Hz", "2 Hz"),
            (1.0, "s", "rad/s", "≈ 6.28318530718 rad/s"),
        ],
        "One cycle is taken as one turn",
    );
    let mut calculator = Calculator::new();
    assert_contains!(calculator.convert(60.0, "rpm", "rad/s").ok(), "≈ 6.28318530718 rad/s");
    for (from, to) in [("rad/s", "1/s"), ("s^-1", "rad/s")] {
        assert_contains!(calculator.convert(1.0, from, to).err(), "cycles or radians");
    }
}

#[test]
fn the_value_may_hold_its_unit() {
    let client = &mut Calculator::new().client;
    let mut convert = |value, from, to| {
        client.call("calc__convert", json!({ "value": value, "from": from, "to": to }))
    };
    for (value, from, to, expected) in [
        ("5 km", None, "m", "5000 m"),
        ("5km", Some("kilometers"), "m", "5000 m"),
        ("-40°F", Some(""), "C", "-40 C"),
        ("5e3 m2", None, "ha", "0.5 ha"),
        ("5eV", None, "meV", "5000 meV"),
        ("5 ft 11 in", Some("ft"), "cm", "180.34 cm"),
        ("-1 h 30 min", None, "min", "-90 min"),
        ("5 g/100 g", None, "%", "5 %"),
        ("0x10", Some("B"), "bit", "128 bit"),
    ] {
        assert_eq!(convert(value, from, to).ok(), expected);
    }
    for (value, from, expected) in [
        ("5 km", Some("mi"), "`value` is `5 km`, but `from` is `mi`"),
        ("5k", Some("m"), "5000, not 5k"),
        ("5M", Some("m"), "one number"),
        ("5", None, "`from`"),
        ("1,500 km", None, "comma"),
        ("1 500 km", None, "one number"),
        ("1/2 km", None, "one number"),
        ("5 ft 11", None, "one number"),
        ("5 km 3 kg", None, "measure different things"),
        ("5 million km", None, "not a known unit"),
    ] {
        assert_contains!(convert(value, from, "m").err(), expected);
    }
}

#[test]
fn the_pound_in_a_torque_is_a_force() {
    let mut calculator = Calculator::new();
    for from in ["ft-lb", "lb ft", "foot-pounds"] {
        let expected = "1.3558179483314004 Nm\nThe pound is taken as a force (lbf).";
        assert_eq!(calculator.convert(1.0, from, "Nm").ok(), expected);
    }
    assert_contains!(calculator.convert(1.0, "Nm", "in-lbs").ok(), "≈ 8.85074579132718 in-lbs");
    assert_eq!(calculator.convert(1.0, "lb ft", "kg m").ok(), "0.138254954376 kg m");
    assert_contains!(calculator.convert(1.0, "lb/ft", "N/m").err(), "different things");
}
