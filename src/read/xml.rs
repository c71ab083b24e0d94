//! What the XML formats share: a tree of elements that remember where they were written.
//!
//! It takes what TinyXML does, since that is what robot files are tried with: prefixes that are never declared,
//! `--` in a comment, and a bare `&`.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::events::{BytesStart, Event};

use super::{Parsed, text};
use crate::limits;

/// An element of a document.
pub struct Element<'a> {
    source: &'a str,
    /// Empty if the name has none.
    pub prefix: &'a str,
    pub tag: &'a str,
    pub attributes: Vec<Attribute<'a>>,
    pub children: Vec<Element<'a>>,
    /// Its own text, in the pieces that comments and children leave.
    texts: Vec<&'a str>,
    pub span: Range<usize>,
}

pub type Node<'a> = &'a Element<'a>;

pub struct Attribute<'a> {
    pub name: &'a str,
    pub value: Cow<'a, str>,
    /// The bytes between its quotes.
    pub value_span: Range<usize>,
    /// From its name to its closing quote.
    pub span: Range<usize>,
}

impl<'a> Element<'a> {
    /// The element that `start` opens at `span`.
    fn open(source: &'a str, start: &BytesStart, span: Range<usize>) -> Parsed<Self> {
        let span_of = |piece: &str| text::offset_of(source, piece)..text::offset_of(source, piece) + piece.len();
        let name = &source[span_of(start.name().0)];
        let (prefix, tag) = name.split_once(':').unwrap_or(("", name));
        let mut attributes = Vec::new();
        for attribute in start.attributes().with_checks(false) {
            let attribute =
                attribute.map_err(|error| invalid(source, span.start, format_args!("<{name}>: {error}")))?;
            let (name_span, value_span) = (span_of(attribute.key.0), span_of(&attribute.value));
            let written = &source[value_span.clone()];
            attributes.push(Attribute {
                span: name_span.start..value_span.end + 1,
                name: &source[name_span],
                value: quick_xml::escape::unescape(written).unwrap_or(written.into()),
                value_span,
            });
        }
        Ok(Self { source, prefix, tag, attributes, children: Vec::new(), texts: Vec::new(), span })
    }

    pub fn attribute_node(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attribute_node(name).map(|attribute| &*attribute.value)
    }

    /// The edit that gives it this attribute.
    pub fn setting(&self, name: &str, value: &str) -> crate::text::Edit {
        if let Some(attribute) = self.attribute_node(name) {
            return (attribute.value_span.clone(), value.into());
        }
        let after_name = text::offset_of(self.source, self.tag) + self.tag.len();
        let end = self.attributes.last().map_or(after_name, |last| last.span.end);
        (end..end, format!(r#" {name}="{value}""#))
    }

    /// The words of its own text.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.texts.iter().flat_map(|piece| piece.split_ascii_whitespace())
    }

    /// Itself and all the elements within it, in the order written.
    pub fn descendants(&'a self) -> impl Iterator<Item = Node<'a>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children.iter().rev());
            Some(next)
        })
    }
}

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

fn invalid(source: &str, offset: usize, cause: impl std::fmt::Display) -> String {
    text::at(source, &source[source.floor_char_boundary(offset)..], format_args!("not valid XML: {cause}"))
}

/// The first element of a document.
pub fn parse(source: &str) -> Parsed<Element<'_>> {
    const TRUNCATED: &str = "the file is truncated: its XML does not close";
    let mut reader = quick_xml::Reader::from_str(source);
    reader.config_mut().allow_dangling_amp = true;
    let mut open: Vec<Element> = Vec::new();
    loop {
        let start = reader.buffer_position() as usize;
        let event = match reader.read_event() {
            Ok(event) => event,
            Err(quick_xml::Error::Syntax(error)) if error != quick_xml::errors::SyntaxError::InvalidBangMarkup => {
                return Err(text::at(source, &source[source.floor_char_boundary(start)..], TRUNCATED));
            }
            Err(error) => return Err(invalid(source, reader.error_position() as usize, error)),
        };
        let span = start..reader.buffer_position() as usize;
        let mut add_text = |piece: &str| {
            if let Some(parent) = open.last_mut() {
                parent.texts.push(&source[text::offset_of(source, piece)..][..piece.len()]);
            }
        };
        let mut closed = None;
        match event {
            Event::Text(piece) => add_text(&piece),
            Event::CData(piece) => add_text(&piece),
            Event::Start(_) if open.len() == limits::DEPTH => {
                return Err(invalid(source, start, format_args!("elements nest more than {} deep", limits::DEPTH)));
            }
            Event::Start(tag) => open.push(Element::open(source, &tag, span)?),
            Event::Empty(tag) => closed = Some(Element::open(source, &tag, span)?),
            Event::End(_) => {
                closed = open.pop().map(|element| Element { span: element.span.start..span.end, ..element })
            }
            Event::DocType(declarations) if declarations.contains("<!ENTITY") && uses_entities(&source[span.end..]) => {
                return Err("the file declares XML entities; expand them first, as `xmllint --noent` does".into());
            }
            Event::Eof if open.is_empty() => return Err("not valid XML: the file has no element".into()),
            Event::Eof => return Err(TRUNCATED.into()),
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) | Event::GeneralRef(_) => {}
        }
        match (closed, open.last_mut()) {
            (Some(element), Some(parent)) => parent.children.push(element),
            (Some(root), None) => return Ok(root),
            (None, _) => {}
        }
    }
}

/// Other than those that XML defines.
fn uses_entities(text: &str) -> bool {
    let is_defined =
        |after: &str| ["#", "amp;", "lt;", "gt;", "quot;", "apos;"].iter().any(|name| after.starts_with(name));
    !text.split('&').skip(1).all(is_defined)
}

/// An error about the line where `node` starts.
pub fn at(node: Node, cause: impl std::fmt::Display) -> String {
    text::at(node.source, &node.source[node.span.start..], cause)
}

pub fn children<'a>(node: Node<'a>, tag: &'static str) -> impl Iterator<Item = Node<'a>> + Clone {
    node.children.iter().filter(move |child| child.tag == tag)
}

pub fn child<'a>(node: Node<'a>, tag: &'static str) -> Option<Node<'a>> {
    children(node, tag).next()
}

/// Exactly `N` numbers from `words`, which belong to `node`.
pub fn numbers<const N: usize>(node: Node, words: &str) -> Parsed<[f64; N]> {
    let values: Parsed<Vec<f64>> = words.split_whitespace().map(text::coordinate).collect();
    let exact = values
        .and_then(|values| values.try_into().map_err(|_| format!("{} is not {N} numbers", text::quoted(words.trim()))));
    exact.map_err(|cause| at(node, format_args!("<{}>: {cause}", node.tag)))
}
