//! Slips in numbers that PyBullet reads past, and that published robots therefore have.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::read::xml::{self, Element, at};
use crate::read::{Parsed, text};

/// Older xacro leaves these for the launch file to fill in.
static OPTIONAL_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\(optenv\s+(\w+)([^)]*)\)").expect("the pattern is fixed"));

/// The robot's tree, with a note for each value that is read otherwise than it is written.
pub fn parse<'a>(source: &'a str, notes: &mut Vec<String>) -> Parsed<Element<'a>> {
    let mut root = xml::parse(source)?;
    if let Ok(stray) = xml::parse(&source[root.span.end..]) {
        let cause = format_args!("<{}> comes after </robot>, so it and all that follows are not read", stray.tag);
        notes.push(text::at(source, &source[root.span.end + stray.span.start..], cause));
    }
    drop_extensions(&mut root);
    for element in root.children.iter_mut().filter(|element| matches!(element.tag, "link" | "joint")) {
        mend(element, notes);
    }
    Ok(root)
}

/// Such as `<drake:joint>`, which other loaders pass over.
fn drop_extensions(element: &mut Element) {
    let own = element.prefix;
    let is_structure = |tag| matches!(tag, "link" | "joint" | "collision" | "visual" | "inertial");
    element.children.retain(|child| !is_structure(child.tag) || ["", "xacro", own].contains(&child.prefix));
    element.children.iter_mut().for_each(drop_extensions);
}

fn mend(element: &mut Element, notes: &mut Vec<String>) {
    for index in 0..element.attributes.len() {
        let attribute = &element.attributes[index];
        let count = match attribute.name {
            "xyz" | "rpy" | "scale" | "size" => 3,
            "lower" | "upper" | "radius" | "length" => 1,
            _ => continue,
        };
        if let Some(value) = mended(&attribute.value, count) {
            notes.push(at(element, format_args!("{} is read as `{value}`", text::quoted(&attribute.value))));
            element.attributes[index].value = value.into();
        }
    }
    for child in &mut element.children {
        mend(child, notes);
    }
}

/// The `count` numbers that `written` stands for, if it is not just those.
fn mended(written: &str, count: usize) -> Option<String> {
    let variable = |found: &Captures| std::env::var(&found[1]).unwrap_or_else(|_| found[2].into());
    let filled = if written.contains('$') { OPTIONAL_VARIABLE.replace_all(written, variable) } else { written.into() };
    let mut words = Vec::new();
    for word in filled.split_whitespace() {
        words.push([word, word.trim_end_matches('.')].into_iter().find(|word| text::number(word).is_some())?);
    }
    // One number too many is a slip; with more, it is unclear what was meant.
    if count == 3 && words.len() == 4 {
        words.pop();
    }
    (words.len() == count && !words.iter().copied().eq(written.split_whitespace())).then(|| words.iter().join(" "))
}
