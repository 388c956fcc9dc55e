//! Rules that only print text, attributes and other nodes. Most nodes of a program have such a rule, and starting the
//! template engine for each would cost more than parsing the program did.

use crate::ir::{Attr, Node, Tag};

/// A rule whose tags are all like `{{ attrs.name }}` or `{{ apply(node.first.child("type")) }}`.
#[derive(Clone)]
pub(super) struct Straight(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Text(String),
    Attribute(Attr),
    Apply(Vec<Move>),
}

#[derive(Clone, Copy)]
enum Move {
    First,
    Last,
    Next,
    Child(Tag),
}

/// What a piece comes to at one node.
pub(super) enum Part<'a> {
    Text(&'a str),
    Apply(Option<Node<'a>>),
}

impl Straight {
    pub(super) fn parse(mut body: &str) -> Option<Self> {
        if body.contains("{%") || body.contains("{#") {
            return None;
        }
        let mut pieces = Vec::new();
        while !body.is_empty() {
            let (piece, rest) = match body.strip_prefix("{{") {
                Some(tag) => tag.split_once("}}").and_then(|(tag, rest)| Some((Piece::parse(tag.trim())?, rest)))?,
                None => {
                    let (text, rest) = body.split_at(body.find("{{").unwrap_or(body.len()));
                    (Piece::Text(text.to_owned()), rest)
                }
            };
            pieces.push(piece);
            body = rest;
        }
        Some(Self(pieces))
    }

    /// `None` if a value is undefined at `node`: the template engine has the message for that.
    pub(super) fn parts<'a>(&'a self, node: Node<'a>) -> Option<Vec<Part<'a>>> {
        self.0.iter().map(|piece| piece.at(node)).collect()
    }
}

impl Piece {
    fn parse(tag: &str) -> Option<Self> {
        if let Some(name) = tag.strip_prefix("attrs.") {
            return Attr::from_name(name).filter(|_| !name.contains('-')).map(Self::Attribute);
        }
        let moves = tag.strip_prefix("apply(node.")?.strip_suffix(')')?.split('.').map(|word| match word {
            "first" => Some(Move::First),
            "last" => Some(Move::Last),
            "next" => Some(Move::Next),
            _ => Tag::from_name(word.strip_prefix("child(\"")?.strip_suffix("\")")?).map(Move::Child),
        });
        moves.collect::<Option<_>>().map(Self::Apply)
    }

    fn at<'a>(&'a self, node: Node<'a>) -> Option<Part<'a>> {
        let follow = |from: Option<Node<'a>>, step: &Move| {
            from.map(|from| match *step {
                Move::First => from.first(),
                Move::Last => from.last(),
                Move::Next => from.next(),
                Move::Child(tag) => from.child(tag),
            })
        };
        match self {
            Self::Text(text) => Some(Part::Text(text)),
            Self::Attribute(name) => node.attr(*name).map(Part::Text),
            Self::Apply(moves) => moves.iter().try_fold(Some(node), follow).map(Part::Apply),
        }
    }
}
