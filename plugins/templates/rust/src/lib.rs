use toolcrib_sdk::{Result, bail, plugin, tool};

/// Greets someone by name.
#[tool]
fn greet(name: String) -> Result<String> {
    if name.is_empty() {
        bail!("The name is empty.");
    }
    Ok(format!("Hello, {name}!"))
}

plugin!(greet);
