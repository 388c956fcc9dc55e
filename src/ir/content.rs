//! Content models: which children an element may have, as a regular expression and as an automaton.

use itertools::Itertools;

use super::Tag;

/// A regular expression over children.
pub(crate) enum Content {
    /// One child, named by an element or by a group.
    One(Vec<Tag>),
    Sequence(Vec<Content>),
    Choice(Vec<Content>),
    /// With `?`, `*` or `+`.
    Repeat(Box<Content>, char),
}

impl Content {
    /// Parses `a, (b | %group)*`; `resolve` gives the elements that a name stands for.
    pub(super) fn parse(text: &str, resolve: &dyn Fn(&str) -> Vec<Tag>) -> Self {
        let spaced: String =
            text.chars().flat_map(|c| if "(),|?*+".contains(c) { vec![' ', c, ' '] } else { vec![c] }).collect();
        let mut words: Vec<&str> = spaced.split_whitespace().rev().collect();
        if words.is_empty() { Self::Sequence(Vec::new()) } else { Self::list(&mut words, resolve) }
    }

    fn list(words: &mut Vec<&str>, resolve: &dyn Fn(&str) -> Vec<Tag>) -> Self {
        let mut items = Vec::new();
        let mut separators = Vec::new();
        while let Some(word) = words.pop() {
            match word {
                ")" => break,
                "(" => items.push(Self::list(words, resolve)),
                "," | "|" => separators.push(word),
                "?" | "*" | "+" => {
                    let item = items.pop().expect("in the vocabulary, a repeat follows an item");
                    items.push(Self::Repeat(Box::new(item), char::from(word.as_bytes()[0])));
                }
                name => items.push(Self::One(resolve(name))),
            }
        }
        assert!(separators.iter().all_equal(), "in the vocabulary, `,` and `|` need parentheses between them");
        if separators.first() == Some(&"|") { Self::Choice(items) } else { Self::Sequence(items) }
    }

    /// The expression in the notation of a DTD.
    pub(super) fn to_dtd(&self) -> String {
        match self {
            Self::Sequence(items) if items.is_empty() => "EMPTY".to_owned(),
            Self::One(tags) if tags.len() == 1 => tags[0].to_string(),
            Self::One(tags) => format!("({})", tags.iter().join(" | ")),
            Self::Sequence(items) => format!("({})", items.iter().map(Self::to_dtd).join(", ")),
            Self::Choice(items) => format!("({})", items.iter().map(Self::to_dtd).join(" | ")),
            Self::Repeat(item, sign) => format!("{}{sign}", item.to_dtd()),
        }
    }
}

/// The Glushkov automaton of a content model. State 0 is the start; each other state is one leaf of the expression.
pub(super) struct Automaton {
    /// By state: the children that lead to it, sorted.
    entry: Vec<Vec<Tag>>,
    follow: Vec<Vec<usize>>,
    accepting: Vec<usize>,
}

struct Ends {
    first: Vec<usize>,
    last: Vec<usize>,
    optional: bool,
}

impl Automaton {
    pub(super) fn new(content: &Content) -> Self {
        let mut automaton = Self { entry: vec![Vec::new()], follow: vec![Vec::new()], accepting: Vec::new() };
        let ends = automaton.build(content);
        automaton.follow[0] = ends.first;
        automaton.accepting = ends.last.into_iter().chain(ends.optional.then_some(0)).collect();
        automaton
    }

    fn build(&mut self, content: &Content) -> Ends {
        match content {
            Content::One(tags) => {
                let state = self.entry.len();
                self.entry.push(tags.iter().copied().sorted().collect());
                self.follow.push(Vec::new());
                Ends { first: vec![state], last: vec![state], optional: false }
            }
            Content::Choice(items) => {
                let mut all = Ends { first: Vec::new(), last: Vec::new(), optional: false };
                for item in items {
                    let ends = self.build(item);
                    all.first.extend(ends.first);
                    all.last.extend(ends.last);
                    all.optional |= ends.optional;
                }
                all
            }
            Content::Sequence(items) => {
                let mut all = Ends { first: Vec::new(), last: Vec::new(), optional: true };
                for item in items {
                    let ends = self.build(item);
                    all.last.iter().for_each(|&state| self.follow[state].extend(&ends.first));
                    if all.optional {
                        all.first.extend(ends.first);
                    }
                    if !ends.optional {
                        all.last.clear();
                    }
                    all.last.extend(ends.last);
                    all.optional &= ends.optional;
                }
                all
            }
            Content::Repeat(item, sign) => {
                let ends = self.build(item);
                if *sign != '?' {
                    ends.last.iter().for_each(|&state| self.follow[state].extend(&ends.first));
                }
                Ends { optional: ends.optional || *sign != '+', ..ends }
            }
        }
    }

    pub(super) fn step(&self, state: usize, child: Tag) -> Option<usize> {
        self.follow[state].iter().copied().find(|&next| self.entry[next].binary_search(&child).is_ok())
    }

    pub(super) fn accepts(&self, state: usize) -> bool {
        self.accepting.contains(&state)
    }

    pub(super) fn expected(&self, state: usize) -> impl Iterator<Item = Tag> {
        self.follow[state].iter().unique().flat_map(|&next| self.entry[next].iter().copied())
    }

    /// A child that two leaves could match, which DTDs forbid and [`Self::step`] would not explore.
    #[cfg(test)]
    pub(super) fn ambiguity(&self) -> Option<Tag> {
        (0..self.follow.len()).find_map(|state| self.expected(state).duplicates().next())
    }
}
