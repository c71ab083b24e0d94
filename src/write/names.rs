//! Names from users' files, made safe for each place that they go.

/// Without control characters, which XML forbids and which would break lines or drive a terminal.
pub fn printable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{2028}' | '\u{2029}'), "\u{fffd}")
}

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
