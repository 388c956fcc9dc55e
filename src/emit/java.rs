//! What templates need to know of Java's syntax: its lists, its modifiers, and how text stays text in it.

pub(super) mod kept;
mod layout;
mod merge;
mod verbatim;

use std::sync::Arc;

use minijinja::{Environment, Error, ErrorKind, State, Value};

pub(crate) use self::kept::encoded;
use super::node::NodeValue;
use super::render::apply_rule;
use super::rules::Rules;
use crate::diagnostic::Place;
use crate::ir::javaml::annotation::must_name_its_math;
use crate::ir::javaml::is_expression;
use crate::ir::view::View;
use crate::ir::{Attr, Node, Tag, view};

/// Builds text from the rules for the nodes around one.
struct Printer<'a> {
    environment: &'a Environment<'a>,
    rules: &'a Rules,
    origin: &'a NodeValue,
    text: String,
}

type Printed = Result<(), Error>;
type Print = fn(&mut Printer<'_>, Node<'_>) -> Printed;

/// Gives every back end the Java functions and filters.
pub(super) fn install(environment: &mut Environment<'static>, rules: &Arc<Rules>) {
    // Each function, and what it gives for `none`.
    let functions: [(&str, Print, &str); 7] = [
        ("java_lines", |printer, node| printer.lines(node), ""),
        ("java_commas", |printer, node| printer.commas(node), ""),
        ("java_statement", |printer, node| printer.item(node), ";"),
        ("java_modifiers", |printer, node| printer.modifiers(node), ""),
        ("java_claim", |printer, node| printer.claim(node), ""),
        ("java_comment", |printer, node| printer.put_if(node.view().map(verbatim::comment), "a comment"), ""),
        ("java_literal", |printer, node| printer.put_if(verbatim::literal(node), "a string or a character"), ""),
    ];
    for (name, print, otherwise) in functions {
        let rules = rules.clone();
        environment.add_function(name, move |state: &State<'_, '_>, node: &Value| {
            match node.downcast_object_ref::<NodeValue>() {
                Some(origin) => {
                    let mut printer = Printer { environment: state.env(), rules: &rules, origin, text: String::new() };
                    print(&mut printer, origin.node()).map(|()| printer.text)
                }
                None if node.is_none() => Ok(otherwise.to_owned()),
                None => Err(Error::new(ErrorKind::InvalidOperation, format!("`{name}` takes a node"))),
            }
        });
    }
    environment.add_filter("java_layout", |text: &str| layout::layout(text, true));
    environment.add_filter("java_ascii", verbatim::ascii);
}

/// Makes `java_layout` leave each line whole, so that a longer name moves nothing else.
pub(super) fn stop_wrapping(environment: &mut Environment<'static>) {
    environment.add_filter("java_layout", |text: &str| layout::layout(text, false));
}

impl Printer<'_> {
    fn put(&mut self, text: &str) -> Printed {
        self.text.push_str(text);
        Ok(())
    }

    fn put_if(&mut self, text: Option<String>, wanted: &str) -> Printed {
        self.put(&text.ok_or_else(|| Error::new(ErrorKind::InvalidOperation, format!("this function takes {wanted}")))?)
    }

    fn apply(&mut self, node: Node<'_>) -> Printed {
        self.put(&apply_rule(self.environment, self.rules, self.origin.other(node), "", None)?)
    }

    /// The expression of an assertion. One that a tool made says which arithmetic it means.
    fn claim(&mut self, node: Node<'_>) -> Printed {
        let Some(assertion) = node.view::<view::Assertion<'_>>() else { return self.put_if(None, "an assertion") };
        let (open, close) = if must_name_its_math(assertion) { ("\\java_math(", ")") } else { ("", "") };
        self.put(open)?;
        self.apply(assertion.expr().node())?;
        self.put(close)
    }

    /// A statement or member, with the punctuation that its neighbours decide.
    fn item(&mut self, node: Node<'_>) -> Printed {
        self.apply(node)?;
        let later = || std::iter::successors(node.next(), |node| node.next());
        self.put(match node.tag() {
            Tag::Field | Tag::LocalVariable if node.next().is_some_and(|next| next.flag(Attr::Continued)) => ",",
            Tag::Field | Tag::LocalVariable => ";",
            Tag::EnumConstant if later().any(|node| node.tag() == Tag::EnumConstant) => ",",
            Tag::EnumConstant if later().any(|node| !is_remark(node)) => ";",
            Tag::Case | Tag::DefaultCase => ":",
            tag if is_expression(tag) => ";",
            _ => "",
        })
    }

    /// The statements or members of `parent`, a line each, keeping the blank lines that the source had.
    fn lines(&mut self, parent: Node<'_>) -> Printed {
        let is_bare = is_unbraced(parent);
        let is_braced = parent.tag() != Tag::JavaClassFile && !is_bare;
        let is_body = |node: &Node<'_>| parent.tag() == Tag::Constructor && node.tag() == Tag::Block;
        let children = parent.children().skip(matches!(parent.tag(), Tag::Switch | Tag::SwitchExpr).into());
        let own = children.clone().filter(|child| !is_header(child.tag()) && !is_body(child));
        if parent.tag() == Tag::Enum && parent.child(Tag::EnumConstant).is_none() && !own.clone().all(is_remark) {
            self.put("\n;")?;
        }
        let mut previous = None::<Node<'_>>;
        let mut owner = None::<Node<'_>>;
        for item in own.chain(children.filter(is_body).flat_map(Node::children)) {
            let is_closed =
                previous.is_some_and(|previous| previous.tag() == Tag::Assertion || is_line_comment(previous));
            let trails = item.flag(Attr::Trailing) && !is_closed;
            self.put(match previous {
                None if !is_braced => "",
                _ if trails || item.flag(Attr::Continued) => " ",
                Some(label) if item.tag() == Tag::Block && opens_on_line_of(label, item) => " ",
                Some(previous) if had_blank_line(previous.place(), item.place()) => "\n\n",
                Some(_) if owner.is_some_and(|owner| stand_apart(owner, item)) => "\n\n",
                _ => "\n",
            })?;
            self.item(item)?;
            previous = Some(item);
            owner = if trails { owner } else { previous };
        }
        self.put(if self.text.is_empty() || is_bare { "" } else { "\n" })
    }

    /// The children of `parent`, with commas between those that are not comments.
    fn commas(&mut self, parent: Node<'_>) -> Printed {
        let mut left = parent.children().filter(|child| child.tag() != Tag::Comment).count();
        for child in parent.children() {
            let is_fresh = self.text.ends_with('\n');
            match is_line_comment(child) {
                true if !is_fresh => self.put(if child.flag(Attr::Trailing) { " " } else { "\n" })?,
                false if !is_fresh && !self.text.is_empty() => self.put(" ")?,
                _ => {}
            }
            self.apply(child)?;
            if child.tag() != Tag::Comment {
                left -= 1;
                self.put(if left > 0 { "," } else { "" })?;
            } else if is_line_comment(child) {
                self.put("\n")?;
            }
        }
        Ok(())
    }

    /// Annotations, then keywords in the customary order, each followed by a space or a line break.
    fn modifiers(&mut self, node: Node<'_>) -> Printed {
        let is_member = is_declaration(node.tag())
            || matches!(node.tag(), Tag::Field | Tag::EnumConstant | Tag::PackageDecl | Tag::ModuleDecl);
        for annotation in node.all(Tag::Annotation) {
            self.apply(annotation)?;
            self.put(if is_member { "\n" } else { " " })?;
        }
        use Attr::{
            Abstract, Default, Final, Native, NonSealed, Sealed, Static, Strictfp, Synchronized, Transient, Volatile,
        };
        let order =
            [Abstract, Default, Static, Final, Sealed, NonSealed, Transient, Volatile, Synchronized, Native, Strictfp];
        let has_flags = node.attrs().any(|(_, value)| value == "true");
        let keywords =
            order.into_iter().filter(|&name| has_flags && node.flag(name)).map(|name| -> &str { name.name() });
        node.attr(Attr::Visibility).into_iter().chain(keywords).for_each(|word| self.text.extend([word, " "]));
        Ok(())
    }
}

/// A place that is a single point, as in plain JavaML, does not tell where its node ends.
fn had_blank_line(before: Place, after: Place) -> bool {
    let has_extent = before.line > 0 && before != Place::point(before.source, before.line, before.column);
    has_extent && after.line > before.end_line + 1
}

fn opens_on_line_of(label: Node<'_>, block: Node<'_>) -> bool {
    label.tag() == Tag::Label || matches!(label.tag(), Tag::Case | Tag::DefaultCase) && block.next().is_none()
}

fn is_remark(node: Node<'_>) -> bool {
    matches!(node.tag(), Tag::Comment | Tag::Assertion)
}

fn is_line_comment(node: Node<'_>) -> bool {
    node.view().map(view::Comment::kind) == Some(view::CommentKind::Line)
}

/// Whether the items of a list stand among those of the list around it.
fn is_unbraced(list: Node<'_>) -> bool {
    list.tag() == Tag::SwitchBlock
        || list.view().is_some_and(view::Class::implicit)
        || list.parent().is_some_and(|outer| outer.tag() == Tag::Prologue)
}

fn is_header(tag: Tag) -> bool {
    use Tag::{Annotation, Extend, FormalArguments, Implement, Permit, Superclass, Throws, TypeParameters};
    matches!(tag, Annotation | TypeParameters | FormalArguments | Superclass | Implement | Extend | Permit | Throws)
}

fn is_declaration(tag: Tag) -> bool {
    use Tag::{Class, Constructor, Enum, InstanceInitializer, Interface, Method, Record, StaticInitializer};
    matches!(tag, Class | Interface | Enum | Record | Method | Constructor | StaticInitializer | InstanceInitializer)
}

/// Whether a blank line belongs between two items, whatever the source had.
fn stand_apart(one: Node<'_>, other: Node<'_>) -> bool {
    let ends_imports = one.tag() == Tag::Import && other.tag() != Tag::Import;
    is_declaration(one.tag())
        || one.tag() == Tag::PackageDecl
        || ends_imports
        || is_declaration(other.tag()) && !is_remark(one)
}
