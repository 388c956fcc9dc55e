//! Reads the notation of the `.vocab` files.

use std::collections::BTreeMap;

type Result<T> = std::result::Result<T, String>;

#[derive(Default)]
pub struct Vocabulary {
    pub elements: Vec<Element>,
    pub groups: Vec<Group>,
    /// Every list of words, whether it has a name of its own or stands in an attribute.
    pub lists: Vec<List>,
    sets: BTreeMap<String, Vec<Attribute>>,
}

pub struct Element {
    pub name: String,
    /// What the view is named after.
    pub view: String,
    pub file: &'static str,
    pub doc: String,
    pub children: Vec<Child>,
    pub attributes: Vec<Attribute>,
}

/// One item of an element's sequence of children.
pub struct Child {
    /// The elements and `%groups` that may stand here.
    pub members: Vec<String>,
    /// `?`, `*` or `+`.
    pub repeat: Option<char>,
    pub label: Option<String>,
}

pub struct Group {
    pub name: String,
    /// Each member, and the file that adds it.
    pub members: Vec<(String, &'static str)>,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    pub doc: String,
    pub required: bool,
    pub values: Values,
}

#[derive(Clone)]
pub enum Values {
    Text,
    Integer,
    Count,
    Integers,
    /// `true`, or nothing.
    Flag,
    Boolean,
    Numbers(Vec<String>),
    /// The name of a [`List`].
    List(String),
}

pub struct List {
    pub name: String,
    pub values: Vec<Value>,
}

pub struct Value {
    pub name: String,
    pub spelling: String,
}

/// What the indented lines belong to.
enum Entry {
    None,
    Element,
    List,
    Set(String),
}

fn words(choice: &str) -> Vec<String> {
    choice.split('|').map(|word| word.trim().to_owned()).collect()
}

impl List {
    fn of_words(name: &str, words: Vec<String>) -> Self {
        let values = words.into_iter().map(|word| Value { name: word.clone(), spelling: word }).collect();
        Self { name: name.to_owned(), values }
    }
}

impl Child {
    fn parse(text: &str) -> Self {
        let (text, label) = text.split_once('@').map_or((text, None), |(text, label)| (text, Some(label.to_owned())));
        let repeat = text.chars().last().filter(|sign| "?*+".contains(*sign));
        Self { members: words(text.trim_matches(['(', ')', '?', '*', '+'])), repeat, label }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self.repeat, Some('?' | '*'))
    }

    pub fn is_repeated(&self) -> bool {
        matches!(self.repeat, Some('*' | '+'))
    }
}

impl Vocabulary {
    pub fn add(&mut self, file: &'static str, text: &str) -> Result<()> {
        let mut entry = Entry::None;
        let mut doc = Vec::new();
        let mut lines = text.lines().map(str::trim).zip(1..);
        while let Some((line, number)) = lines.next() {
            if let Some(comment) = line.strip_prefix('#') {
                doc.push(comment.trim());
                continue;
            }
            let mut line = line.to_owned();
            while line.contains(" = ")
                && line.ends_with([',', '|'])
                && let Some((rest, _)) = lines.next()
            {
                line = format!("{line} {rest}");
            }
            let doc = std::mem::take(&mut doc).join(" ");
            self.add_line(file, &line, doc, &mut entry).map_err(|cause| format!("{file}.vocab:{number}: {cause}"))?;
        }
        Ok(())
    }

    fn add_line(&mut self, file: &'static str, line: &str, doc: String, entry: &mut Entry) -> Result<()> {
        let (head, body) = line.split_once(" = ").unwrap_or((line, ""));
        match (head.split_once(' '), &*entry) {
            _ if line.is_empty() => *entry = Entry::None,
            (Some(("element", names)), _) => {
                let (name, view) = names.split_once(" as ").unwrap_or((names, names));
                let children = body.split(',').map(str::trim).filter(|text| !text.is_empty()).map(Child::parse);
                self.elements.push(Element {
                    name: name.to_owned(),
                    view: view.to_owned(),
                    file,
                    doc,
                    children: children.collect(),
                    attributes: Vec::new(),
                });
                *entry = Entry::Element;
            }
            (Some(("group", name)), _) => {
                let members = words(body).into_iter().map(|member| (member, file));
                match self.groups.iter_mut().find(|group| group.name == name) {
                    Some(group) => group.members.extend(members),
                    None => self.groups.push(Group { name: name.to_owned(), members: members.collect() }),
                }
            }
            (Some(("values", name)), _) => {
                self.lists.push(List::of_words(name, if body.is_empty() { Vec::new() } else { words(body) }));
                *entry = Entry::List;
            }
            (Some(("attributes", name)), _) => *entry = Entry::Set(name.to_owned()),
            (Some((name, spelling)), Entry::List) => {
                let value = Value { name: name.to_owned(), spelling: spelling.to_owned() };
                self.lists.last_mut().ok_or("no list")?.values.push(value);
            }
            (_, Entry::Set(set)) => {
                let attributes = self.attributes(set, line, doc)?;
                self.sets.entry(set.clone()).or_default().extend(attributes);
            }
            (_, Entry::Element) => {
                let mut element = self.elements.pop().ok_or("no element")?;
                element.attributes.extend(self.attributes(&element.view, line, doc)?);
                self.elements.push(element);
            }
            (_, Entry::None | Entry::List) => return Err("this line belongs to no entry".to_owned()),
        }
        Ok(())
    }

    fn attributes(&mut self, owner: &str, line: &str, doc: String) -> Result<Vec<Attribute>> {
        if let Some(set) = line.strip_prefix('+') {
            return self.sets.get(set).cloned().ok_or(format!("there is no set `{set}`"));
        }
        let (head, values) = line.split_once(": ").ok_or("an attribute is `name: values`")?;
        let name = head.trim_end_matches('?');
        let values = match values {
            "text" => Values::Text,
            "integer" => Values::Integer,
            "count" => Values::Count,
            "integers" => Values::Integers,
            "true" => Values::Flag,
            "true | false" => Values::Boolean,
            _ if values.starts_with(|first: char| first.is_ascii_digit()) => Values::Numbers(words(values)),
            _ if values.starts_with('%') => Values::List(values[1..].to_owned()),
            _ => {
                let list = format!("{owner}-{name}");
                self.lists.push(List::of_words(&list, words(values)));
                Values::List(list)
            }
        };
        Ok(vec![Attribute { name: name.to_owned(), doc, required: !head.ends_with('?'), values }])
    }

    pub fn element(&self, name: &str) -> Result<&Element> {
        self.elements.iter().find(|element| element.name == name).ok_or(format!("there is no element `{name}`"))
    }

    pub fn list(&self, name: &str) -> Result<&List> {
        self.lists.iter().find(|list| list.name == name).ok_or(format!("there is no list of values `{name}`"))
    }

    /// The elements that these names and `%groups` stand for, in alphabetical order.
    pub fn resolve<'a>(&self, members: impl IntoIterator<Item = &'a String>) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        for member in members {
            match member.strip_prefix('%') {
                Some(name) => {
                    let group = self.groups.iter().find(|group| group.name == name);
                    let group = group.ok_or(format!("there is no group `{name}`"))?;
                    let members: Vec<&String> = group.members.iter().map(|(member, _)| member).collect();
                    names.extend(self.resolve(members)?);
                }
                None => names.push(self.element(member)?.name.as_str()),
            }
        }
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// Whether some element may stand for both children.
    pub fn overlap(&self, one: &Child, other: &Child) -> Result<bool> {
        let others = self.resolve(&other.members)?;
        Ok(self.resolve(&one.members)?.iter().any(|name| others.contains(name)))
    }

    /// The verifier and the views match children greedily, which is right only where no child could be read two ways.
    pub fn check(&self) -> Result<()> {
        for Element { name, doc, children, .. } in &self.elements {
            if doc.is_empty() || self.elements.iter().filter(|other| other.name == *name).count() > 1 {
                return Err(format!("`{name}` needs one definition, with a comment"));
            }
            for (index, child) in children.iter().enumerate().filter(|(_, child)| child.repeat.is_some()) {
                for later in &children[index + 1..] {
                    if self.overlap(child, later)? {
                        return Err(format!("the children of `{name}` are ambiguous"));
                    }
                    if !later.is_optional() {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
