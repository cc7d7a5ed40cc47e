from toolcrib import tool


@tool
def greet(name: str) -> str:
    """Greets someone by name."""
    if not name:
        raise ValueError("The name is empty.")
    return f"Hello, {name}!"
