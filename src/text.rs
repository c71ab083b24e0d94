//! Numbers, names and values as text, for every module that prints or writes.

use serde::Serialize;
use serde_json::{Map, Value};

/// Without control characters, which XML forbids and which would break lines or drive a terminal.
pub fn printable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{2028}' | '\u{2029}'), "\u{fffd}")
}

/// `value` to `count` significant digits, with an exponent only where it saves space.
pub fn significant(value: f64, count: usize) -> String {
    let exponential = format!("{value:.*e}", count - 1);
    match exponential.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => exponential,
    }
}

pub fn digits(value: f64) -> String {
    significant(value, 4)
}

/// A range of bytes, and the text that replaces it.
pub type Edit = (std::ops::Range<usize>, String);

/// `text` with `edits` made. One that lies within another is lost with the text around it.
pub fn spliced(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in edits {
        if span.start >= copied {
            result.extend([&text[copied..span.start], &replacement]);
            copied = span.end;
        }
    }
    result + &text[copied..]
}

/// Up to a few of `names` in quotes, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 6;
    let shown: Vec<String> = names.iter().take(MOST).map(|name| format!("`{}`", name.as_ref())).collect();
    let more = if names.len() > MOST { format!(" and {} more", names.len() - MOST) } else { String::new() };
    shown.join(", ") + &more
}

/// Our types have only text keys, and their paths were made text on the way in, so this cannot fail.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn to_settings(options: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(options) {
        Ok(Value::Object(settings)) => settings,
        _ => Map::new(),
    }
}
