//! Expands JML into plain claims and plain Java, for the passes that give it a meaning.
//!
//! Afterwards a method has only `requires`, `ensures`, `signals` and `assignable` assertions that simply add up, ghost
//! code is Java under names of its own, a chain of comparisons is a conjunction, and a clause that does not mean
//! Java's arithmetic says which it means. Each clause that could not be read is listed, with all that it may bear on.

mod contracts;
mod ghosts;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::ghosts::with_written_names;
use super::edit::ids;
use crate::analysis::java::shape;
use crate::diagnostic::Place;
use crate::front::java::{jml::pieces, parse_jml};
use crate::ir::javaml::annotation::{self, Builtin, Keyword, Math};
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::operator::Typing;
use crate::ir::view::{self, AssertionStatus, BinaryOp, Expr, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// The arithmetic of the written clauses.
#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    /// What the annotations say, or else this.
    Default(Math),
    /// Just the one that it would not be with this default, to see whether that matters.
    OtherThan(Math),
}

/// A clause that gets no check.
pub(crate) struct Unread {
    /// The `assertion` or the `comment`.
    pub(crate) node: NodeId,
    pub(crate) place: Place,
    pub(crate) kind: String,
    pub(crate) text: String,
    pub(crate) reason: String,
}

#[derive(Default)]
pub(crate) struct Expansion {
    pub(crate) unread: Vec<Unread>,
    /// The methods that have a precondition, or else an assumption, which is left out.
    pub(crate) incomplete: FxHashMap<NodeId, Claim>,
    /// The comments that now stand for nothing.
    pub(crate) consumed: Vec<NodeId>,
}

/// A clause that the front end left as a comment.
#[derive(Clone)]
struct Clause {
    comment: NodeId,
    /// The whole of it, less its last `;`.
    text: String,
    /// The word after the modifiers, and what follows that.
    word: String,
    rest: String,
    keyword: Option<Keyword>,
}

impl Clause {
    /// `None` if it is only modifiers.
    fn new(comment: NodeId, text: &str) -> Option<Self> {
        let text = text.trim().trim_end_matches(';').trim_end();
        let mut rest = text;
        loop {
            let length = match rest.find(|character| !annotation::is_word_part(character)) {
                Some(0) if rest.starts_with("{|") || rest.starts_with("|}") => 2,
                length => length.unwrap_or(rest.len()),
            };
            let (word, after) = rest.split_at(length);
            if !annotation::is_modifier(word) {
                let clause = Self {
                    comment,
                    text: text.to_owned(),
                    word: word.to_owned(),
                    rest: after.trim().to_owned(),
                    keyword: Keyword::of(word),
                };
                return (!rest.is_empty()).then_some(clause);
            }
            rest = after.trim_start();
        }
    }
}

struct Expander<'a> {
    ir: &'a mut Ir,
    arithmetic: Arithmetic,
    expansion: Expansion,
    /// The clauses of specification cases, until their methods take them.
    pending: FxHashMap<NodeId, Clause>,
    /// The declarations and statements that are made of ghost code.
    ghosts: FxHashSet<NodeId>,
}

/// The arithmetic of a clause, or of the clauses of a method.
pub(crate) fn math_at(node: Node<'_>, arithmetic: Arithmetic) -> Math {
    let subject = if shape::is_about_next(node) { shape::subject_of(node).unwrap_or(node) } else { node };
    let stated = std::iter::once(subject).chain(subject.ancestors()).find_map(annotation::stated_math);
    match arithmetic {
        Arithmetic::Default(math) => stated.unwrap_or(math),
        Arithmetic::OtherThan(math) => stated.unwrap_or(math).other(),
    }
}

pub(crate) fn expand(ir: &mut Ir, arithmetic: Arithmetic) -> Expansion {
    let mut expander = Expander {
        ir,
        arithmetic,
        expansion: Expansion::default(),
        pending: FxHashMap::default(),
        ghosts: FxHashSet::default(),
    };
    let clauses = expander.clauses();
    let (ghostly, others): (Vec<Clause>, Vec<Clause>) = clauses
        .into_iter()
        .partition(|clause| matches!(clause.keyword, Some(Keyword::Ghost | Keyword::Model | Keyword::Set)));
    others.into_iter().for_each(|clause| expander.place_clause(clause));
    let unknown_names = expander.add_ghosts(ghostly);
    for assertion in expander.assertions() {
        let node = expander.ir.node(assertion);
        if node.attr(Attr::Text).is_none() {
            expander.ir.set(assertion, Attr::Text, &text_of(node));
        }
    }
    expander.doubt_claims(&unknown_names);
    ids(shape::files(expander.ir).flat_map(Node::descendants::<view::Callable<'_>>).map(View::node))
        .into_iter()
        .for_each(|method| expander.contract(method));
    for (_, clause) in std::mem::take(&mut expander.pending).into_iter().sorted_by_key(|(id, _)| *id) {
        expander.leave_clause(&clause, "no method follows this clause");
    }
    for assertion in expander.assertions() {
        expander.name_exception(assertion);
        expander.unchain(assertion);
        expander.name_arithmetic(assertion);
    }
    expander.rename_ghosts();
    expander.expansion
}

impl Expander<'_> {
    fn assertions(&self) -> Vec<NodeId> {
        ids(shape::files(self.ir).flat_map(Node::subtree).filter(|node| node.tag() == Tag::Assertion))
    }

    /// The clauses in comments. A comment that has several, as older dumps do, is split first.
    fn clauses(&mut self) -> Vec<Clause> {
        let comments = shape::files(self.ir)
            .flat_map(Node::descendants::<view::Comment<'_>>)
            .filter(|comment| !annotation::is_by_a_tool(*comment));
        let texts =
            comments.filter_map(|comment| Some((comment.node_id(), annotation::jml_in(comment)?))).collect_vec();
        let mut clauses = Vec::new();
        for (comment, text) in texts {
            let pieces = pieces(&text);
            if let [only] = pieces[..] {
                clauses.extend(Clause::new(comment, only));
                continue;
            }
            let place = self.ir.node(comment).place();
            for piece in pieces {
                let own =
                    self.ir.add(Tag::Comment, place, &[(Attr::Kind, "block"), (Attr::Text, &format!("@ {piece}"))], []);
                self.ir.insert_before(comment, own);
                clauses.extend(Clause::new(own, piece));
            }
            self.ir.detach(comment);
        }
        clauses
    }

    fn leave_clause(&mut self, clause: &Clause, reason: &str) {
        let (kind, text) = match clause.keyword {
            Some(Keyword::Claim(claim)) => (claim.kind(), &clause.rest),
            Some(_) => (&*clause.word, &clause.rest),
            None => ("jml", &clause.text),
        };
        let text = text.split_whitespace().join(" ");
        let place = self.ir.node(clause.comment).place();
        self.expansion.unread.push(Unread {
            node: clause.comment,
            place,
            kind: kind.to_owned(),
            text,
            reason: reason.to_owned(),
        });
        if matches!(clause.keyword, None | Some(Keyword::Claim(Claim::Requires | Claim::Assume))) {
            self.note_incomplete(clause.comment);
        }
    }

    fn leave_assertion(&mut self, id: NodeId, reason: &str) {
        let Some(assertion) = self.ir.node(id).view::<view::Assertion<'_>>() else { return };
        let text = assertion.text().map_or_else(|| text_of(assertion.node()), str::to_owned);
        self.expansion.unread.push(Unread {
            node: id,
            place: assertion.place(),
            kind: assertion.kind().to_owned(),
            text,
            reason: reason.to_owned(),
        });
        if matches!(Claim::of(assertion.node()), Some(Claim::Requires | Claim::Assume)) {
            self.note_incomplete(id);
        }
        self.ir.detach(id);
    }

    fn note_incomplete(&mut self, clause: NodeId) {
        let node = self.ir.node(clause);
        if node.parent().is_some_and(shape::is_class) {
            self.expansion.incomplete.extend(shape::subject_of(node).map(|method| (method.id(), Claim::Requires)));
        } else if let Some(method) = shape::member_of(node) {
            self.expansion.incomplete.entry(method.id()).or_insert(Claim::Assume);
        }
    }

    fn assertion(&mut self, claim: Claim, expression: NodeId, text: &str, place: Place) -> NodeId {
        let text = text.split_whitespace().join(" ");
        self.ir.add(
            Tag::Assertion,
            place,
            &[(Attr::Kind, claim.kind()), (Attr::Status, AssertionStatus::Written.spelling()), (Attr::Text, &text)],
            [expression],
        )
    }

    /// Makes a claim an assertion, or keeps a part of a specification for its method.
    fn place_clause(&mut self, clause: Clause) {
        let node = self.ir.node(clause.comment);
        let place = node.place();
        let is_among_members = node.parent().is_some_and(shape::is_class);
        let is_among_statements = node.parent().is_some_and(|list| matches!(list.tag(), Tag::Block | Tag::SwitchBlock));
        let (claim, text) = match clause.keyword {
            Some(Keyword::Claim(claim)) => (claim, &*clause.rest),
            Some(Keyword::Unreachable) => (Claim::Assert, "false"),
            Some(Keyword::Unsupported) => return self.leave_clause(&clause, "this kind of clause is not checked"),
            _ if is_among_members => return drop(self.pending.insert(clause.comment, clause)),
            Some(_) => return self.leave_clause(&clause, "this kind of clause cannot stand here"),
            None => {
                // It may be the rest of the assumption before it.
                let cut = node.previous().filter(|before| Claim::of(*before) == Some(Claim::Assume)).map(Node::id);
                cut.into_iter()
                    .for_each(|assumption| self.leave_assertion(assumption, "what follows it is not understood"));
                return self.leave_clause(&clause, "this is not a clause that is understood");
            }
        };
        match parse_jml(self.ir, text, place) {
            Err(error) => self.leave_clause(&clause, &format!("it cannot be read: {error}")),
            Ok(expression) if if claim.is_statement() { is_among_statements } else { is_among_members } => {
                let assertion = self.assertion(claim, expression, text, place);
                self.ir.replace(clause.comment, assertion);
            }
            Ok(_) => self.leave_clause(&clause, "this kind of clause cannot stand here"),
        }
    }

    /// Leaves out each claim that names what unread ghost code declares or sets.
    fn doubt_claims(&mut self, names: &ghosts::UnknownNames) {
        for assertion in self.assertions() {
            let node = self.ir.node(assertion);
            if let Some(name) = names.first_in(node, &text_of(node)) {
                self.leave_assertion(assertion, &format!("it names `{name}`, whose ghost code is not understood"));
            }
        }
        for (id, clause) in self.pending.iter_mut() {
            if names.first_in(self.ir.node(*id), &clause.rest).is_some() {
                clause.keyword = None;
            }
        }
    }

    /// Moves the class of a tool's `signals` from its keyword into its claim.
    fn name_exception(&mut self, id: NodeId) {
        let node = self.ir.node(id);
        let Some(class) = node.attr(Attr::Keyword).and_then(Claim::exception_in) else { return };
        let jml = format!("{} instanceof {class} ==> ({})", Builtin::Exception.spelling(), text_of(node));
        let text = format!("({class}) {}", text_of(node));
        let old = ids(node.children());
        match parse_jml(self.ir, &jml, self.ir.node(id).place()) {
            Ok(claim) => old.into_iter().for_each(|old| self.ir.replace(old, claim)),
            Err(error) => self.leave_assertion(id, &format!("it cannot be read: {error}")),
        }
        self.ir.unset(id, Attr::Keyword);
        self.ir.set(id, Attr::Text, &text);
    }

    /// `a < b < c` means `a < b && b < c`.
    fn unchain(&mut self, root: NodeId) {
        let is_rising =
            |op: BinaryOp| (op.typing() == Typing::Order).then_some(matches!(op, BinaryOp::Lt | BinaryOp::Le));
        let link = |outer: view::BinaryExpr<'_>| match outer.left() {
            Expr::BinaryExpr(inner)
                if is_rising(outer.op()).is_some() && is_rising(inner.op()) == is_rising(outer.op()) =>
            {
                Some([outer.node_id(), inner.node_id(), inner.right().node_id()])
            }
            _ => None,
        };
        for [outer, inner, middle] in self.ir.node(root).descendants().filter_map(link).collect_vec() {
            let copy = self.ir.duplicate(middle);
            self.unchain(copy);
            self.ir.replace(inner, copy);
            let both = self.ir.add(
                Tag::BinaryExpr,
                self.ir.node(outer).place(),
                &[(Attr::Op, BinaryOp::And.spelling())],
                [inner],
            );
            self.ir.replace(outer, both);
            self.ir.append(both, outer);
        }
    }

    /// Puts an expression in a call of one of JML's own words.
    fn wrap(&mut self, expression: NodeId, builtin: Builtin) -> NodeId {
        let place = self.ir.node(expression).place();
        let arguments = self.ir.add(Tag::Arguments, place, &[], []);
        let call = self.ir.add(Tag::Send, place, &[(Attr::Message, builtin.spelling())], [arguments]);
        if self.ir.node(expression).parent().is_some() {
            self.ir.replace(expression, call);
        }
        self.ir.append(arguments, expression);
        call
    }

    /// What a tool wrote always means Java's arithmetic.
    fn name_arithmetic(&mut self, id: NodeId) {
        let Some(assertion) = self.ir.node(id).view::<view::Assertion<'_>>().filter(|&own| shape::is_written(own))
        else {
            return;
        };
        let math = math_at(assertion.node(), self.arithmetic);
        if math != Math::Java {
            self.wrap(assertion.expr().node_id(), Builtin::Math(math));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::java::parsed;

    /// The claims after expansion, and then the reasons of the unread ones.
    fn expanded(members: &str) -> Vec<String> {
        let mut ir = parsed(&[&format!("class A {{ {members} }}")]);
        let expansion = expand(&mut ir, Arithmetic::Default(Math::Java));
        let claims = ir
            .root()
            .descendants()
            .map(|claim: view::Assertion<'_>| format!("{} {}", claim.kind(), text_of(claim.node())));
        claims.chain(expansion.unread.iter().map(|unread| format!("{}: {}", unread.kind, unread.reason))).collect()
    }

    #[test]
    fn cases_become_guarded_clauses() {
        assert_eq!(
            expanded(
                r"/*@ requires a; {| requires b; ensures p; also requires 0 <= c < 9; old int d = c; ensures d > 0; |} @*/ void m() {}"
            ),
            [
                r"ensures \old(a && b) ==> p",
                r"ensures \old(a && (0 <= c && c < 9)) ==> \old((int) c) > 0",
                "requires a && (b || 0 <= c && c < 9)"
            ]
        );
    }

    #[test]
    fn a_ghost_hides_a_field_from_jml_alone() {
        let mut ir = parsed(&["class A { int n; void m() { /*@ ghost int n = 1; @*/ n++; /*@ assert n == 1; @*/ } }"]);
        expand(&mut ir, Arithmetic::Default(Math::Java));
        assert_eq!(ir.root().descendants().map(view::VarRef::name).collect_vec(), ["n", "n$ghost"]);
    }

    #[test]
    fn what_is_not_read_takes_along_what_it_may_bear_on() {
        assert_eq!(
            expanded("int n; void m() { /*@ ghost int n = ; @*/ /*@ assert n == 0; @*/ /*@ assert true; @*/ }")[2],
            "assert: it names `n`, whose ghost code is not understood"
        );
        let unread = expanded("/*@ forall int n; requires n > 0; ensures n > 0; @*/ void m(int n) {}");
        assert!(unread.len() == 3 && unread.iter().all(|line| line.contains(": ")), "{unread:?}");
    }

    #[test]
    fn the_nearest_annotation_chooses_the_arithmetic() {
        let claims = expanded(
            "/*@ spec_bigint_math @*/ class B { /*@ ensures p; @*/ void m() {} /*@ ensures q; @*/ @SpecJavaMath void n() {} }",
        );
        assert_eq!(claims, [r"ensures \bigint_math(p)", "ensures q"]);
    }
}
