//! Turns ghost variables, `set` statements and model methods into Java.

use itertools::Itertools;

use super::{Clause, Expander, Unread};
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::shape;
use crate::diagnostic::Place;
use crate::front::java::parse_jml_code;
use crate::ir::javaml::annotation::{self, Builtin, Keyword, Math};
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, Element, Var, View};
use crate::ir::{Attr, Node, NodeId, Tag};
use crate::passes::java::edit::ids;

/// Ends the name of a ghost, so that it hides nothing from Java.
const SUFFIX: &str = "$ghost";

/// A message about the expanded program, with each ghost under the name that the user gave it.
pub(crate) fn with_written_names(message: &str) -> String {
    message.replace(SUFFIX, "")
}

/// The names that unread ghost code declares or sets, each with the member in which it does; `None` for a field's.
#[derive(Default)]
pub(super) struct UnknownNames(Vec<(String, Option<NodeId>)>);

impl UnknownNames {
    /// One of them that `text`, which stands at `node`, has.
    pub(super) fn first_in(&self, node: Node<'_>, text: &str) -> Option<&str> {
        let is_in_scope =
            |scope: Option<NodeId>| scope.is_none_or(|scope| node.ancestors().any(|outer| outer.id() == scope));
        self.0
            .iter()
            .find(|(name, scope)| is_in_scope(*scope) && annotation::words(text).any(|word| word == name))
            .map(|(name, _)| &**name)
    }
}

/// The words of a declaration or a `set` that may be the names which it is about.
fn subjects(text: &str) -> Vec<String> {
    let heads = text.split(',').map(|part| part.split(['=', '(']).next().unwrap_or(part));
    let is_name = |word: &&str| crate::front::java::is_identifier(word) && !annotation::is_modifier(word);
    heads.flat_map(annotation::words).filter(is_name).map(str::to_owned).collect()
}

/// In the body of a model method, JML's statements are written without a comment around them.
fn with_claims_in_comments(code: &str) -> String {
    let comment = |statement: &str| match statement.find("assume ") {
        Some(at) if statement[..at].trim_end().ends_with(['{', '}']) || statement[..at].trim().is_empty() => {
            format!("{}/*@ {} @*/", &statement[..at], &statement[at..])
        }
        _ => statement.to_owned(),
    };
    code.split_inclusive(';').map(comment).collect()
}

impl Expander<'_> {
    /// The members that `text` declares, put at `place`.
    pub(super) fn code(&mut self, text: &str, place: Place) -> Result<Vec<NodeId>, String> {
        let parsed = parse_jml_code(&format!("class Q {{ {text}\n}}"))
            .map_err(|errors| errors.diagnostics().iter().map(|error| error.message()).join("; "))?;
        let class = parsed.root().first().and_then(Node::first);
        let made = class.into_iter().flat_map(Node::children).map(|member| self.ir.import(member)).collect_vec();
        ids(made.iter().flat_map(|&member| self.ir.node(member).subtree()))
            .into_iter()
            .for_each(|part| self.ir.set_place(part, place));
        Ok(made)
    }

    fn ghost_code(&mut self, clause: &Clause, ghost_names: &[String]) -> Result<Vec<NodeId>, String> {
        let node = self.ir.node(clause.comment);
        let place = node.place();
        let is_among_members = node.parent().is_some_and(shape::is_class);
        let is_among_statements = node.parent().is_some_and(|list| matches!(list.tag(), Tag::Block | Tag::SwitchBlock));
        let (head, tail) = clause.text.split_at(clause.text.find(['=', '(']).unwrap_or(clause.text.len()));
        let is_java = |word: &&str| !annotation::JML_MODIFIERS.contains(word) && **word != clause.word;
        let java = format!("{} {tail}", head.split_whitespace().filter(is_java).join(" "))
            .replace("+ =", "+=")
            .replace("- =", "-=")
            .replace("* =", "*=");
        let (made, wanted) = match clause.keyword {
            Some(Keyword::Model) if is_among_members && tail.starts_with('(') => {
                (self.code(&format!("{};", with_claims_in_comments(&java)), place)?, Tag::Method)
            }
            Some(Keyword::Ghost) if is_among_members => (self.code(&format!("{java};"), place)?, Tag::Field),
            Some(Keyword::Ghost | Keyword::Set) if is_among_statements => {
                let is_set = clause.keyword == Some(Keyword::Set);
                let block = self.code(&format!("{{ {}; }}", if is_set { &clause.rest } else { &java }), place)?;
                let made = ids(block.iter().filter_map(|&own| self.ir.node(own).first()).flat_map(Node::children));
                (made, if is_set { Tag::AssignmentExpr } else { Tag::LocalVariable })
            }
            _ => return Err("this kind of declaration is not supported here".to_owned()),
        };
        let sets_ghost = |node: Node<'_>| {
            let name = shape::changed_by(node).map(|target| text_of(target).trim_start_matches("this.").to_owned());
            name.is_some_and(|name| ghost_names.contains(&name))
        };
        let is_wanted = |&id: &NodeId| {
            if wanted == Tag::AssignmentExpr { sets_ghost(self.ir.node(id)) } else { self.ir.node(id).tag() == wanted }
        };
        if made.iter().all(is_wanted) {
            Ok(made)
        } else {
            Err("only a ghost variable can be declared or set, and as a whole".to_owned())
        }
    }

    pub(super) fn add_ghosts(&mut self, clauses: Vec<Clause>) -> UnknownNames {
        let declarations = clauses.iter().filter(|clause| clause.keyword == Some(Keyword::Ghost));
        let ghost_names = declarations.flat_map(|clause| subjects(&clause.rest)).collect_vec();
        let field_names = clauses
            .iter()
            .filter(|clause| self.ir.node(clause.comment).parent().is_some_and(shape::is_class))
            .flat_map(|clause| subjects(&clause.rest))
            .collect_vec();
        let mut read = clauses
            .into_iter()
            .map(|clause| {
                (self.ghost_code(&clause, &ghost_names).map_err(|error| format!("it cannot be read: {error}")), clause)
            })
            .collect_vec();
        let mut unknown = UnknownNames::default();
        while let Some(at) = read.iter().position(|(code, clause)| {
            code.is_err() || unknown.first_in(self.ir.node(clause.comment), &clause.rest).is_some()
        }) {
            let (code, clause) = read.remove(at);
            let member = shape::member_of(self.ir.node(clause.comment)).map(Node::id);
            unknown.0.extend(
                subjects(&clause.rest)
                    .into_iter()
                    .map(|name| (name.clone(), member.filter(|_| !field_names.contains(&name)))),
            );
            self.leave_clause(
                &clause,
                &code.err().unwrap_or("it names what other ghost code, which is not understood, is about".to_owned()),
            );
            // The specification before a model method is not that of the method after it.
            if clause.keyword == Some(Keyword::Model) && clause.rest.contains('(') {
                let stand_in = self.code("{}", self.ir.node(clause.comment).place()).into_iter().flatten();
                stand_in.for_each(|member| self.ir.insert_before(clause.comment, member));
            }
        }
        for (code, clause) in read {
            code.into_iter().flatten().for_each(|ghost| self.add_ghost(ghost, clause.comment));
            self.expansion.consumed.push(clause.comment);
        }
        unknown
    }

    fn add_ghost(&mut self, ghost: NodeId, comment: NodeId) {
        self.ir.insert_before(comment, ghost);
        self.ghosts.insert(ghost);
        self.unchain(ghost);
        let node = self.ir.node(ghost);
        let math = super::math_at(node, self.arithmetic);
        let value = match node.element() {
            Element::AssignmentExpr(assignment) => Some(assignment.value()),
            _ => node.view().and_then(Var::initializer).and_then(|value| value.node().view()),
        };
        if let Some(mut value) = value.map(View::node_id) {
            if math != Math::Java {
                value = self.wrap(value, Builtin::Math(math));
            }
            self.wrap(value, Builtin::Ghost);
        }
    }

    /// Gives each ghost, and each name that means one, the suffix. A `set` of what is no ghost is taken out again.
    pub(super) fn rename_ghosts(&mut self) {
        if self.ghosts.is_empty() {
            return;
        }
        let resolver = Resolver::with_ghosts(self.ir, self.ghosts.clone());
        let is_ghost = |declaration: Option<Node<'_>>| declaration.is_some_and(|own| self.ghosts.contains(&own.id()));
        let means_ghost = |name| is_ghost(resolver.meaning(name).likely_variable().map(View::node));
        let mut renamed = Vec::new();
        let mut strays = Vec::new();
        for node in shape::files(self.ir).flat_map(Node::subtree) {
            let attr = match node.tag() {
                Tag::Field | Tag::LocalVariable | Tag::Method if is_ghost(Some(node)) => Attr::Name,
                Tag::VarRef | Tag::VarSet if means_ghost(node) => Attr::Name,
                Tag::FieldAccess | Tag::FieldSet if means_ghost(node) => Attr::Field,
                Tag::Send
                    if is_ghost(
                        resolver.call(node).and_then(|call| call.method.written()).map(view::Callable::node),
                    ) =>
                {
                    Attr::Message
                }
                _ => {
                    strays.extend(
                        shape::changed_by(node)
                            .filter(|&target| is_ghost(Some(node)) && !means_ghost(target))
                            .map(|target| (node.id(), text_of(target))),
                    );
                    continue;
                }
            };
            renamed.extend(node.attr(attr).map(|name| (node.id(), attr, format!("{name}{SUFFIX}"))));
        }
        drop(resolver);
        renamed.into_iter().for_each(|(id, attr, name)| self.ir.set(id, attr, &name));
        for (node, text) in strays {
            let reason = "here this name is not that of a ghost variable".to_owned();
            self.expansion.unread.push(Unread {
                node,
                place: self.ir.node(node).place(),
                kind: "set".to_owned(),
                text,
                reason,
            });
            self.ir.detach(node);
        }
    }
}
