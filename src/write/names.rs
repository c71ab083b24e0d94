//! Names from users' files, made safe for each place that they go.

use crate::text::printable;

/// Only ASCII letters, digits and `_`, and not starting with a digit: good as a file name or a prim name.
pub fn identifier(name: &str) -> String {
    let kept: String = name.chars().take(120).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if kept.starts_with(|c: char| !c.is_ascii_digit()) { kept } else { format!("_{kept}") }
}

/// Keeps a spreadsheet from taking a cell for a formula.
pub fn defuse_formula(cell: &mut String) {
    if cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        cell.insert(0, '\'');
    }
}

/// For an XML attribute in either kind of quotes.
pub fn xml(name: &str) -> String {
    let escapes = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    escapes.iter().fold(printable(name), |name, (special, escape)| name.replace(*special, escape))
}

/// In double quotes, as JSON, YAML, USD and Godot all read them.
pub fn quoted(name: &str) -> String {
    serde_json::Value::from(printable(name)).to_string()
}

/// Numbers that read back exactly, and that YAML 1.1 takes for floats: with a point, and no exponent.
pub fn numbers<'a>(values: impl IntoIterator<Item = &'a f64>, separator: &str) -> String {
    // Rounding noise would take hundreds of digits.
    let spell = |&value: &f64| {
        if value.abs() < 1e-40 {
            "0.0".into()
        } else if value.fract() == 0.0 {
            format!("{value:.1}")
        } else {
            value.to_string()
        }
    };
    values.into_iter().map(spell).collect::<Vec<String>>().join(separator)
}
