use toolcrib_sdk::{plugin, tool};

/// Adds two numbers.
#[tool(read_only)]
fn add(a: f64, b: f64) -> f64 {
    a + b
}

plugin!(add);
