//! Turns the specification cases of a method into clauses that add up (JML Reference Manual, chapter 9).

use std::iter::{Cloned, Peekable};

use itertools::Itertools;

use super::{Clause, Expander};
use crate::analysis::java::shape;
use crate::diagnostic::Place;
use crate::front::java::parse_jml;
use crate::ir::javaml::annotation::{self, Behavior, Builtin, Keyword};
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, BinaryOp, View};
use crate::ir::{Attr, Node, NodeId, Tag, deeper};
use crate::passes::java::edit::ids;

/// With its `old` variables written out, a clause may have this many parts.
const MOST_PARTS: usize = 20_000;

#[derive(Clone)]
enum Item {
    Assertion(NodeId),
    Clause(Clause),
}

type Items<'i> = Peekable<Cloned<std::slice::Iter<'i, Item>>>;

#[derive(Default)]
struct Case {
    heading: Option<(Behavior, Clause)>,
    /// Each name, and the expression that it stands for.
    olds: Vec<(String, NodeId)>,
    requires: Vec<NodeId>,
    /// The other assertions.
    claims: Vec<NodeId>,
    assignables: Vec<Clause>,
    nested: Vec<Case>,
}

/// Splits at the commas that are in no bracket.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        character == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

/// A location of an `assignable`, as an expression.
fn location(text: &str) -> String {
    let range = Builtin::Range.spelling();
    let indexed = text.strip_suffix(']').and_then(|open| open.rsplit_once('['));
    match (text.strip_suffix(".*"), indexed.map(|(array, inside)| (array, inside.trim(), inside.split_once("..")))) {
        (Some(object), _) => format!("{}({object})", Builtin::Fields.spelling()),
        (_, Some((array, "*", _))) => format!("{range}({array})"),
        (_, Some((array, _, Some((first, last))))) if last.trim().is_empty() => {
            format!("{range}({array}, {first}, {array}.length - 1)")
        }
        (_, Some((array, _, Some((first, last))))) => format!("{range}({array}, {first}, {last})"),
        _ => text.to_owned(),
    }
}

impl Expander<'_> {
    pub(super) fn contract(&mut self, method: NodeId) {
        let before = ids(shape::preamble(self.ir.node(method)));
        let item = |id: NodeId| {
            let node = self.ir.node(id);
            let is_own = shape::is_about_next(node) && node.view().is_some_and(shape::is_written);
            if is_own { Some(Item::Assertion(id)) } else { self.pending.remove(&id).map(Item::Clause) }
        };
        let items = before.into_iter().rev().filter_map(item).collect_vec();
        if items.iter().all(|item| matches!(item, Item::Assertion(_))) {
            return;
        }
        // After a leading `also`, the method has the cases of the one that it overrides too.
        let is_inherited = matches!(items.first(), Some(Item::Clause(Clause { keyword: Some(Keyword::Also), .. })));
        let mut rest = items[is_inherited.into()..].iter().cloned().peekable();
        let cases = self
            .cases(&mut rest, &[])
            .and_then(|cases| rest.next().map_or(Ok(cases), |_| Err("it has a `|}` too many".to_owned())));
        match cases {
            Ok(cases) => self.flatten(method, cases, is_inherited),
            Err(fault) => {
                let reason = format!("this method's specification is not understood: {fault}");
                self.expansion.incomplete.insert(method, Claim::Requires);
                for item in &items {
                    match item {
                        Item::Assertion(id) => self.leave_assertion(*id, &reason),
                        Item::Clause(clause)
                            if clause.keyword.is_some_and(Keyword::stands_alone) && items.len() > 1 => {}
                        Item::Clause(clause) => self.leave_clause(clause, &reason),
                    }
                }
            }
        }
        self.expansion.consumed.extend(
            items.iter().filter_map(|item| if let Item::Clause(clause) = item { Some(clause.comment) } else { None }),
        );
    }

    /// The cases up to a `|}` or the end.
    fn cases(&mut self, items: &mut Items<'_>, olds: &[(String, NodeId)]) -> Result<Vec<Case>, String> {
        let fresh = || Case { olds: olds.to_vec(), ..Case::default() };
        let mut cases = Vec::new();
        let mut case = fresh();
        while let Some(item) =
            items.next_if(|item| !matches!(item, Item::Clause(Clause { keyword: Some(Keyword::Close), .. })))
        {
            let clause = match item {
                Item::Assertion(id) => {
                    self.add_claim(&mut case, id)?;
                    continue;
                }
                Item::Clause(clause) => clause,
            };
            let line = self.ir.node(clause.comment).place().line;
            match clause.keyword {
                Some(Keyword::Also) => cases.push(std::mem::replace(&mut case, fresh())),
                Some(Keyword::Behavior(behavior)) if case.heading.is_none() => case.heading = Some((behavior, clause)),
                Some(Keyword::Open) if case.nested.is_empty() => {
                    case.nested = deeper(|| self.cases(items, &case.olds))?;
                    items.next().ok_or_else(|| format!("the `{{|` at line {line} is not closed"))?;
                }
                Some(Keyword::Old) => {
                    self.add_olds(&mut case, &clause).map_err(|error| format!("line {line}: {error}"))?
                }
                Some(Keyword::Assignable) => case.assignables.push(clause),
                Some(Keyword::Signals | Keyword::SignalsOnly) => match self.signals(&clause) {
                    Ok(assertion) => self.add_claim(&mut case, assertion)?,
                    Err(error) => self.leave_clause(&clause, &format!("it cannot be read: {error}")),
                },
                _ => return Err(format!("line {line} has `{}`", clause.text.split_whitespace().take(4).join(" "))),
            }
        }
        cases.push(case);
        Ok(cases)
    }

    fn add_claim(&mut self, case: &mut Case, assertion: NodeId) -> Result<(), String> {
        let claim = Claim::of(self.ir.node(assertion));
        self.write_out(assertion, &case.olds, matches!(claim, Some(Claim::Ensures | Claim::Signals)))?;
        (if claim == Some(Claim::Requires) { &mut case.requires } else { &mut case.claims }).push(assertion);
        Ok(())
    }

    fn add_olds(&mut self, case: &mut Case, clause: &Clause) -> Result<(), String> {
        let place = self.ir.node(clause.comment).place();
        for declaration in self
            .code(&format!("{{ {}; }}", clause.rest), place)?
            .into_iter()
            .flat_map(|made| ids(self.ir.node(made).descendants::<view::LocalVariable<'_>>().map(View::node)))
            .collect_vec()
        {
            let local: view::LocalVariable<'_> = self.ir.node(declaration).view().ok_or("it declares no variable")?;
            let Some(view::Initializer::Expr(value)) = local.initializer() else {
                return Err("an `old` variable needs a value".to_owned());
            };
            let name = local.name().to_owned();
            let cast = self.ir.add(Tag::CastExpr, place, &[], [local.ty().node_id(), value.node_id()]);
            self.write_out(cast, &case.olds, false)?;
            case.olds.push((name, cast));
        }
        Ok(())
    }

    /// Puts its value in place of each of some names under `root`.
    fn write_out(&mut self, root: NodeId, values: &[(String, NodeId)], is_at_exit: bool) -> Result<(), String> {
        for id in ids(self.ir.node(root).subtree().filter(|node| node.tag() == Tag::VarRef)) {
            let node = self.ir.node(id);
            let bound = node
                .ancestors()
                .filter(|outer| outer.tag() == Tag::QuantifiedExpr)
                .flat_map(shape::parameters)
                .map(view::FormalArgument::name)
                .collect_vec();
            let name = shape::simple_name(node).filter(|name| !bound.contains(name));
            let Some((name, value)) = values.iter().rfind(|(own, _)| Some(&**own) == name) else { continue };
            if self.ir.node(*value).subtree().filter_map(shape::simple_name).any(|free| bound.contains(&free)) {
                return Err(format!("a quantifier hides a name in the value of `{name}`"));
            } else if self.ir.node(root).subtree().nth(MOST_PARTS).is_some() {
                return Err(format!(
                    "with its `old` variables written out, a clause is past the limit of {MOST_PARTS} parts"
                ));
            }
            let place = node.place();
            let copy = self.ir.duplicate(*value);
            let copy = if is_at_exit { self.ir.add(Tag::OldExpr, place, &[], [copy]) } else { copy };
            self.ir.replace(id, copy);
        }
        Ok(())
    }

    /// An assertion just before a clause. It says what `jml` does, and is shown as `text`.
    fn claim_for(&mut self, clause: &Clause, claim: Claim, jml: &str, text: &str) -> Result<NodeId, String> {
        let place = self.ir.node(clause.comment).place();
        let expression = parse_jml(self.ir, jml, place)?;
        Ok(self.assertion(claim, expression, text, place))
    }

    /// A `signals` or `signals_only`, as a claim about the exception. Neither speaks of an `Error`.
    fn signals(&mut self, clause: &Clause) -> Result<NodeId, String> {
        let thrown = Builtin::Exception.spelling();
        let is_one_of = |types: &[&str]| {
            types
                .iter()
                .map(|ty| format!("{thrown} instanceof {ty}"))
                .chain(types.is_empty().then(|| "false".to_owned()))
                .join(" || ")
        };
        if clause.keyword == Some(Keyword::SignalsOnly) {
            let types = split_list(&clause.rest).into_iter().filter(|ty| *ty != "\\nothing").collect_vec();
            return self.claim_for(
                clause,
                Claim::Signals,
                &format!("{} ==> {}", is_one_of(&["java.lang.Exception"]), is_one_of(&types)),
                &format!("only {}", clause.rest),
            );
        }
        let (declaration, condition) = clause
            .rest
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .ok_or("expected `(`, an exception and `)`")?;
        let mut words = declaration.split_whitespace();
        let ty = words.next().ok_or("expected an exception")?;
        let condition = if condition.trim().is_empty() { "true" } else { condition };
        let assertion =
            self.claim_for(clause, Claim::Signals, &format!("{} ==> ({condition})", is_one_of(&[ty])), &clause.rest)?;
        let value = parse_jml(self.ir, &format!("(({ty}) {thrown})"), self.ir.node(assertion).place())?;
        self.write_out(assertion, &Vec::from_iter(words.next().map(|name| (name.to_owned(), value))), false)?;
        Ok(assertion)
    }

    fn joined(&mut self, op: BinaryOp, parts: Vec<NodeId>, place: Place) -> Option<NodeId> {
        parts
            .into_iter()
            .reduce(|left, right| self.ir.add(Tag::BinaryExpr, place, &[(Attr::Op, op.spelling())], [left, right]))
    }

    fn copies(&mut self, assertions: &[NodeId]) -> Vec<NodeId> {
        ids(assertions.iter().filter_map(|&own| self.ir.node(own).first()))
            .into_iter()
            .map(|own| self.ir.duplicate(own))
            .collect()
    }

    /// That one of some cases applies; `None` if one always does.
    fn any_applies(&mut self, cases: &[Case], place: Place) -> Option<NodeId> {
        let each: Option<Vec<NodeId>> = cases.iter().map(|case| self.applies(&[], case, place)).collect();
        self.joined(BinaryOp::Or, each?, place)
    }

    fn applies(&mut self, outer: &[NodeId], case: &Case, place: Place) -> Option<NodeId> {
        let mut parts = self.copies(&[outer, &case.requires].concat());
        parts.extend(deeper(|| self.any_applies(&case.nested, place)));
        self.joined(BinaryOp::And, parts, place)
    }

    fn flatten(&mut self, method: NodeId, mut cases: Vec<Case>, is_inherited: bool) {
        let is_plain = !is_inherited && matches!(&cases[..], [only] if only.nested.is_empty());
        let mut requires = Vec::new();
        for case in &mut cases {
            self.guard_claims(method, case, &[], is_plain, &mut requires);
        }
        let Some(place) = requires.first().map(|&first| self.ir.node(first).place()).filter(|_| !is_plain) else {
            return;
        };
        if let Some(any) = self.any_applies(&cases, place).filter(|_| !is_inherited) {
            let assertion = self.assertion(Claim::Requires, any, &text_of(self.ir.node(any)), place);
            self.ir.insert_before(method, assertion);
        }
        requires.into_iter().for_each(|own| self.ir.detach(own));
    }

    /// Puts the claims of a case before the method, each under the condition that the case applies.
    fn guard_claims(
        &mut self,
        method: NodeId,
        case: &mut Case,
        outer: &[NodeId],
        is_plain: bool,
        requires: &mut Vec<NodeId>,
    ) {
        requires.extend(&case.requires);
        let never = match &case.heading {
            Some((Behavior::Normal, clause)) => Some((
                clause.clone(),
                Claim::Signals,
                format!("!({} instanceof java.lang.Exception)", Builtin::Exception.spelling()),
            )),
            Some((Behavior::Exceptional, clause)) => Some((clause.clone(), Claim::Ensures, "false".to_owned())),
            Some((Behavior::Any, _)) | None => None,
        };
        case.claims
            .extend(never.and_then(|(clause, claim, jml)| self.claim_for(&clause, claim, &jml, &clause.word).ok()));
        let locations = case.assignables.iter().flat_map(|clause| split_list(&clause.rest)).collect_vec();
        if let Some(first) = case.assignables.first().filter(|_| !locations.contains(&"\\everything")) {
            let list =
                locations.iter().filter(|own| !annotation::NOTHING.contains(own)).map(|own| location(own)).join(", ");
            let claim = self.claim_for(
                first,
                Claim::Assignable,
                &format!("{}({list})", Builtin::Locations.spelling()),
                &locations.join(", "),
            );
            match claim.and_then(|claim| self.write_out(claim, &case.olds, false).map(|()| claim)) {
                Ok(claim) => case.claims.push(claim),
                Err(error) => self.leave_clause(first, &format!("it cannot be read: {error}")),
            }
        }
        for &claim in &case.claims {
            let node = self.ir.node(claim);
            let place = node.place();
            let is_at_exit = Claim::of(node) != Some(Claim::Assignable);
            let own = node.first().map(Node::id);
            if let Some((guard, own)) = self.applies(outer, case, place).filter(|_| !is_plain).zip(own) {
                let guard = if is_at_exit { self.ir.add(Tag::OldExpr, place, &[], [guard]) } else { guard };
                self.joined(BinaryOp::Implies, vec![guard, own], place)
                    .into_iter()
                    .for_each(|guarded| self.ir.append(claim, guarded));
            }
            self.ir.insert_before(method, claim);
        }
        let inner = [outer, &case.requires].concat();
        case.nested.iter_mut().for_each(|nested| deeper(|| self.guard_claims(method, nested, &inner, false, requires)));
    }
}
