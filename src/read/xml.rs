//! What the XML formats share.

use std::borrow::Cow;

use roxmltree::{Document, Node};

use super::{Parsed, text};

/// The bytes that name the encoding in an XML declaration.
pub fn declared_encoding(bytes: &[u8]) -> Option<std::ops::Range<usize>> {
    let declaration = &bytes[..bytes.iter().take(200).position(|&byte| byte == b'>')?];
    let after =
        memchr::memmem::find(declaration, b"encoding").filter(|_| declaration.trim_ascii().starts_with(b"<?xml"))?;
    let mut quotes = memchr::memchr2_iter(b'"', b'\'', &declaration[after..]);
    Some(after + quotes.next()? + 1..after + quotes.next()?)
}

/// The text of a file, in the encoding that it declares, less any blank lines before the declaration.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let declared = declared_encoding(bytes).and_then(|label| encoding_rs::Encoding::for_label(&bytes[label]));
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    declared.map_or(encoding_rs::UTF_8, |encoding| encoding.output_encoding()).decode(bytes.trim_ascii_start()).0
}

pub fn parse(source: &str) -> Parsed<Document<'_>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    Document::parse_with_options(source, options).map_err(|error| match error {
        roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
            "the file is truncated: its XML does not close".into()
        }
        _ => format!("not valid XML: {error}"),
    })
}

/// An error about the line where `node` starts.
pub fn at(node: Node, cause: impl std::fmt::Display) -> String {
    let source = node.document().input_text();
    text::at(source, &source[node.range().start..], cause)
}

pub fn children<'a, 'input>(
    node: Node<'a, 'input>,
    tag: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> + Clone {
    node.children().filter(move |child| child.tag_name().name() == tag)
}

pub fn child<'a, 'input>(node: Node<'a, 'input>, tag: &'static str) -> Option<Node<'a, 'input>> {
    children(node, tag).next()
}

/// Exactly `N` numbers from `words`, which belong to `node`.
pub fn numbers<const N: usize>(node: Node, words: &str) -> Parsed<[f64; N]> {
    let values: Parsed<Vec<f64>> = words.split_whitespace().map(text::coordinate).collect();
    let exact = values
        .and_then(|values| values.try_into().map_err(|_| format!("{} is not {N} numbers", text::quoted(words.trim()))));
    exact.map_err(|cause| at(node, format_args!("<{}>: {cause}", node.tag_name().name())))
}
