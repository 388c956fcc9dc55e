//! Reads `library.txt`, which says what is known of the JDK without its sources.

use std::sync::LazyLock;

/// What a library method does with plain values. `library.txt` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conduct {
    Pure,
    Partial,
    Quiet,
    Any,
}

#[derive(Default)]
pub(super) struct LibraryClass {
    pub(super) name: &'static str,
    pub(super) is_whole: bool,
    pub(super) is_final: bool,
    pub(super) is_interface: bool,
    pub(super) supertypes: Vec<&'static str>,
    pub(super) classes: Vec<&'static str>,
    pub(super) fields: Vec<LibraryField>,
    pub(super) methods: Vec<LibraryMethod>,
}

pub(super) struct LibraryField {
    pub(super) name: &'static str,
    pub(super) ty: &'static str,
    pub(super) value: Option<i64>,
}

pub(super) struct LibraryMethod {
    pub(super) name: &'static str,
    pub(super) conduct: Conduct,
    pub(super) is_static: bool,
    pub(super) is_protected: bool,
    pub(super) result: &'static str,
    /// `None` for all overloads.
    pub(super) parameters: Option<Vec<&'static str>>,
}

pub(super) static LIBRARY: LazyLock<Vec<LibraryClass>> = LazyLock::new(|| {
    let mut classes = Vec::new();
    for line in include_str!("library.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let read = match classes.last_mut().filter(|_| line.starts_with(' ')) {
            Some(class) => add_members(class, &words),
            None => header(&words).map(|class| classes.push(class)),
        };
        read.unwrap_or_else(|| panic!("library.txt has a malformed line: {line}"));
    }
    classes
});

fn header(words: &[&'static str]) -> Option<LibraryClass> {
    let at = words.iter().position(|word| word.contains('.'))?;
    Some(LibraryClass {
        name: words[at],
        is_whole: words.contains(&"whole"),
        is_final: words.contains(&"final"),
        is_interface: words.contains(&"interface"),
        supertypes: words.iter().skip(at + 2).copied().collect(),
        ..LibraryClass::default()
    })
}

fn add_members(class: &mut LibraryClass, words: &[&'static str]) -> Option<()> {
    let (&first, rest) = words.split_first()?;
    let conduct = match first {
        "class" => {
            class.classes.extend(rest);
            return Some(());
        }
        "constant" | "field" => {
            let (&ty, names) = rest.split_first()?;
            for &word in names {
                let (name, value) =
                    word.split_once('=').map_or((word, None), |(name, value)| (name, value.parse().ok()));
                class.fields.push(LibraryField { name, ty, value });
            }
            return Some(());
        }
        "pure" => Conduct::Pure,
        "partial" => Conduct::Partial,
        "quiet" => Conduct::Quiet,
        "any" => Conduct::Any,
        _ => return None,
    };
    let (heading, signatures) = rest.split_at(rest.iter().position(|word| word.contains('('))?);
    for signature in signatures {
        let (name, list) = signature.strip_suffix(')')?.split_once('(')?;
        class.methods.push(LibraryMethod {
            name,
            conduct,
            is_static: heading.contains(&"static"),
            is_protected: heading.contains(&"protected"),
            result: heading.last()?,
            parameters: (list != "..").then(|| list.split_terminator(',').collect()),
        });
    }
    Some(())
}
