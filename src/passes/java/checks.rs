//! `assertions-to-checks`: JML becomes Java that throws an `AssertionError` where a claim is false.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{self, expression, ids, statements};
use crate::analysis::java::flow::{Answer, Flow};
use crate::analysis::java::points::RESULT;
use crate::analysis::java::shape::{self, claims};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// Claims that are checked wherever they stand.
const IN_PLACE: [Claim; 4] = [Claim::Assert, Claim::Assume, Claim::LoopPre, Claim::LoopPost];

struct Checker<'a> {
    ir: &'a mut Ir,
    flow: Flow,
    warnings: &'a mut Vec<Diagnostic>,
    /// For each method, the variables that keep values from its entry, by what they keep.
    olds: IndexMap<NodeId, IndexMap<String, NodeId>>,
    temporaries: usize,
    /// The Java for each part of the assertion in hand.
    translated: FxHashMap<NodeId, NodeId>,
}

/// How the message of a failed check starts.
pub(crate) fn failure_prefix(place: Place) -> String {
    format!("{place}: ")
}

/// Makes an assertion, or a Java `assert`, a claim that is checked only while a system property is true.
pub(crate) fn make_optional(ir: &mut Ir, claim: NodeId, property: &str) -> Result<()> {
    let parts = ids(ir.node(claim).children());
    let place = ir.node(claim).place();
    if Claim::of(ir.node(claim)) == Some(Claim::Decreases) {
        return Ok(());
    }
    if ir.node(claim).tag() == Tag::Assert {
        edit::before(ir, claim, &[]);
        ir.set_tag(claim, Tag::Assertion);
        [(Attr::Kind, "assert"), (Attr::Status, "written")]
            .into_iter()
            .for_each(|(name, value)| ir.set(claim, name, value));
    }
    parts.iter().for_each(|&part| ir.detach(part));
    let condition = expression(ir, &format!("!java.lang.Boolean.getBoolean(\"{property}\") || $$0"), &parts, place)?;
    ir.append(claim, condition);
    Ok(())
}

pub(crate) fn run(ir: &mut Ir, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    edit::keep_originals(ir, "assertions-to-checks")?;
    for file in ids(shape::files(ir)) {
        let flow = Flow::of([ir.node(file)]);
        Checker { ir, flow, warnings, olds: IndexMap::new(), temporaries: 0, translated: FxHashMap::default() }
            .file(file)?;
    }
    Ok(())
}

impl Checker<'_> {
    fn file(&mut self, file: NodeId) -> Result<()> {
        let about =
            |subject: Node<'_>, kinds: [Claim; 2]| (subject.id(), kinds.map(|claim| ids(claims(subject, claim))));
        let nodes = || self.ir.node(file).subtree();
        let loops = nodes()
            .filter(|node| shape::is_loop(*node))
            .map(|node| about(node, [Claim::LoopInvariant, Claim::Decreases]))
            .collect_vec();
        let routines = nodes()
            .filter(|node| shape::is_routine(*node))
            .map(|node| about(node, [Claim::Requires, Claim::Ensures]))
            .collect_vec();
        let is_stray = |node: &Node<'_>| {
            matches!(Claim::of(*node), Some(Claim::LoopInvariant | Claim::Decreases))
                && !shape::subject_of(*node).is_some_and(shape::is_loop)
        };
        let strays = nodes()
            .filter(is_stray)
            .map(|node| Diagnostic::warning(node.place(), "this claim gets no check: no loop follows it"))
            .collect_vec();
        // Where no run can be, Java allows no statement.
        let is_reached = |node: &Node<'_>| {
            let mut earlier = std::iter::successors(node.previous(), |node| node.previous());
            let last = earlier.find(|node| !matches!(node.tag(), Tag::Comment | Tag::Assertion));
            last.is_none_or(|last| self.flow.completes(last) != Answer::No)
        };
        let is_in_place = |node: &Node<'_>| Claim::of(*node).is_some_and(|claim| IN_PLACE.contains(&claim));
        for assertion in ids(nodes().filter(is_in_place).filter(is_reached)) {
            let check = self.checks(&[assertion])?;
            edit::before(self.ir, assertion, &check);
        }
        self.warnings.extend(strays);
        for (looping, [invariants, measures]) in loops {
            self.looping(looping, &invariants, &measures)?;
        }
        for (routine, [requires, ensures]) in routines {
            let node = self.ir.node(routine);
            let is_method = node.tag() == Tag::Method;
            let is_open = !shape::is_static(node)
                && node.child(Tag::FormalArguments).is_some()
                && (!is_method || node.attr(Attr::Visibility) != Some("private"));
            let invariants = ids(node
                .parent()
                .filter(|_| is_open)
                .into_iter()
                .flat_map(|class| claims(class, Claim::ClassInvariant)));
            let body = node.child(Tag::Block).map_or(routine, Node::id);
            let exit = self.checks(&[ensures, invariants.clone()].concat())?;
            if !exit.is_empty() {
                edit::at_exit(self.ir, routine, &exit)?;
            }
            let mut entry = self.checks(&[requires, if is_method { invariants } else { Vec::new() }].concat())?;
            entry.extend(self.olds.swap_remove(&routine).into_iter().flat_map(IndexMap::into_values));
            edit::prepend(self.ir, body, &entry);
        }
        Ok(())
    }

    fn looping(&mut self, looping: NodeId, invariants: &[NodeId], measures: &[NodeId]) -> Result<()> {
        let place = self.ir.node(looping).place();
        let checks = self.checks(invariants)?;
        for &measure in measures {
            let (Some(value), message) = (self.translate(measure)?, self.message(measure)) else { continue };
            let last = self.temporary("measure");
            let made = statements(
                self.ir,
                &format!(
                    "java.lang.Long {last} = null; {{ long $now = $$0; if ($now < 0 || {last} != null && $now >= {last}) throw new java.lang.AssertionError($$1); {last} = $now; }}"
                ),
                &[value, message],
                place,
            )?;
            edit::before(self.ir, looping, &made[..1]);
            let body = edit::body_block(self.ir, looping);
            self.ir.prepend(body, made[1]);
        }
        if !checks.is_empty() {
            // The head takes an expression, and `switch` is the one that can hold statements.
            let call =
                statements(self.ir, "java.util.Objects.hashCode(switch (0) { default -> { yield 0; } });", &[], place)?
                    [0];
            let block = self.ir.node(call).subtree().find(|node| node.tag() == Tag::Block).map_or(call, Node::id);
            edit::prepend(self.ir, block, &checks);
            edit::at_head(self.ir, looping, call);
        }
        Ok(())
    }

    fn temporary(&mut self, stem: &str) -> String {
        self.temporaries += 1;
        format!("${stem}{}", self.temporaries)
    }

    fn message(&mut self, assertion: NodeId) -> NodeId {
        let node = self.ir.node(assertion);
        let text = format!("{}{} {} is false", failure_prefix(node.place()), node.text(Attr::Kind), text_of(node));
        let escape = |c: char| {
            if c.is_control() {
                " ".to_owned()
            } else if "\\\"".contains(c) {
                format!("\\{c}")
            } else {
                c.to_string()
            }
        };
        let value: String = text.chars().take(1000).map(escape).collect();
        self.ir.add(Tag::LiteralString, node.place(), &[(Attr::Value, &value)], [])
    }

    fn checks(&mut self, assertions: &[NodeId]) -> Result<Vec<NodeId>> {
        let mut checks = Vec::new();
        for &assertion in assertions {
            if let Some(condition) = self.translate(assertion)? {
                let holes = [condition, self.message(assertion)];
                let place = self.ir.node(assertion).place();
                checks.extend(statements(
                    self.ir,
                    "if (!$$0) throw new java.lang.AssertionError($$1);",
                    &holes,
                    place,
                )?);
            }
        }
        Ok(checks)
    }

    /// The Java for an assertion's expression, or `None` after a warning.
    fn translate(&mut self, assertion: NodeId) -> Result<Option<NodeId>> {
        let node = self.ir.node(assertion);
        let claim = Claim::of(self.ir.node(assertion));
        let routine = if matches!(claim, Some(Claim::Requires | Claim::Ensures)) {
            shape::subject_of(node)
        } else {
            shape::member_of(node)
        };
        let routine = routine.filter(|routine| shape::is_routine(*routine));
        let obstacle = node.subtree().find_map(|part| match part.tag() {
            Tag::QuantifiedExpr
                if !shape::parameters(part).all(|formal| Ty::declared(formal).is_some_and(|ty| ty.is_integral())) =>
            {
                Some("it quantifies over what is not an integer")
            }
            Tag::QuantifiedExpr if !matches!(part.text(Attr::Op), "forall" | "exists") => {
                Some("it has a sum or the like")
            }
            Tag::QuantifiedExpr if shape::quantifier_ends(part).is_none() => {
                Some("a quantifier's range does not give both ends")
            }
            Tag::OldExpr if routine.is_none() || claim == Some(Claim::Requires) => Some("`\\old` has no meaning here"),
            Tag::OldExpr if !self.is_simple(part) && part.subtree().any(|name| self.is_local(name)) => {
                Some("`\\old` of this expression cannot be kept")
            }
            Tag::ResultRef if claim != Some(Claim::Ensures) || routine.and_then(Ty::declared).is_none() => {
                Some("`\\result` has no meaning here")
            }
            _ => None,
        });
        if let Some(reason) = obstacle {
            self.warnings.push(Diagnostic::warning(node.place(), format!("this claim gets no check: {reason}")));
            return Ok(None);
        }
        let routine = routine.map_or(assertion, Node::id);
        let originals = ids(node.subtree());
        let place = node.place();
        let copy = self.ir.duplicate(assertion);
        for (original, part) in originals.into_iter().zip(ids(self.ir.node(copy).subtree())).rev() {
            self.translated.insert(original, part);
            let node = self.ir.node(original);
            let old = node.ancestors().find(|outer| outer.tag() == Tag::OldExpr);
            let variable = self.flow.declaration(node).filter(|_| !self.is_local(node));
            let is_changed = |variable: Node<'_>| {
                variable.tag() == Tag::FormalArgument && self.flow.assigned.contains(&variable.id())
            };
            let operands = ids(self.ir.node(part).children());
            let new = match (node.tag(), node.text(Attr::Op)) {
                _ if old.is_some_and(|old| !self.is_simple(old)) => continue,
                _ if let Some(variable) = variable
                    .filter(|&variable| old.is_some() || claim == Some(Claim::Ensures) && is_changed(variable)) =>
                {
                    let is_read = |outer: Node<'_>| outer.tag() == Tag::Base;
                    let is_copied =
                        old.is_some() && node.parent().is_some_and(is_read) && Ty::declared(variable).is_some();
                    self.keep(routine, original, is_copied)?
                }
                (Tag::OldExpr, _) if self.is_simple(node) => operands[0],
                (Tag::OldExpr, _) => self.keep(routine, node.first().map_or(original, Node::id), false)?,
                (Tag::ResultRef, _) => expression(self.ir, RESULT, &[], place)?,
                (Tag::BinaryExpr, "==>") => expression(self.ir, "!$$0 || $$1", &operands, place)?,
                (Tag::BinaryExpr, "<==") => expression(self.ir, "$$0 || !$$1", &operands, place)?,
                (Tag::BinaryExpr, "<==>") => expression(self.ir, "$$0 == $$1", &operands, place)?,
                (Tag::BinaryExpr, "<=!=>") => expression(self.ir, "$$0 != $$1", &operands, place)?,
                (Tag::QuantifiedExpr, _) => self.quantifier(part, original)?,
                _ => continue,
            };
            self.ir.replace(part, new);
            self.translated.insert(original, new);
        }
        Ok(self.ir.node(copy).first().map(Node::id))
    }

    /// Whether a name is that of a local or quantified variable, which has no value on entry.
    fn is_local(&self, name: Node<'_>) -> bool {
        let is_bound = |variable: Node<'_>| {
            variable.parent().and_then(Node::parent).is_some_and(|outer| outer.tag() == Tag::QuantifiedExpr)
        };
        self.flow.declaration(name).is_some_and(|variable| variable.tag() == Tag::LocalVariable || is_bound(variable))
    }

    /// Whether `\old` of an expression can be worked out late, from copies of its variables and arrays.
    fn is_simple(&self, old: Node<'_>) -> bool {
        let is_known = |node: Node<'_>| self.flow.declaration(node).is_some();
        old.subtree().all(|node| match node.tag() {
            Tag::VarRef => is_known(node),
            Tag::FieldAccess => is_known(node) || node.text(Attr::Field) == "length",
            Tag::Base => node.first().is_some_and(is_known),
            Tag::Send | Tag::New | Tag::NewArray => false,
            _ => true,
        })
    }

    /// A name for the value that `value` has on entry to `routine`.
    fn keep(&mut self, routine: NodeId, value: NodeId, is_copied: bool) -> Result<NodeId> {
        let key = format!("{} {is_copied}", text_of(self.ir.node(value)));
        let place = self.ir.node(routine).place();
        let declaration = match self.olds.get(&routine).and_then(|olds| olds.get(&key)) {
            Some(&declaration) => declaration,
            None => {
                let name = self.temporary("old");
                let holes = [self.ir.duplicate(value), self.ir.duplicate(value)];
                let text = if is_copied { "$$0 == null ? null : $$1.clone()" } else { "$$0" };
                let declaration = statements(self.ir, &format!("final var {name} = {text};"), &holes, place)?[0];
                *self.olds.entry(routine).or_default().entry(key).or_insert(declaration)
            }
        };
        let name = self.ir.node(declaration).text(Attr::Name).to_owned();
        expression(self.ir, &name, &[], place)
    }

    /// A lambda could not read the loop's variables, so the search is a `switch` expression.
    fn quantifier(&mut self, quantifier: NodeId, original: NodeId) -> Result<NodeId> {
        let node = self.ir.node(quantifier);
        let source = self.ir.node(original);
        let is_all = node.text(Attr::Op) == "forall";
        let place = node.place();
        // The ends are found in the source, whose `==>` is still there, and taken from the translated copy.
        let ends = shape::quantifier_ends(source)
            .unwrap_or_default()
            .into_iter()
            .flatten()
            .map(|(end, offset)| (end.id(), offset))
            .collect_vec();
        let variables = shape::parameters(node)
            .map(|formal| (formal.text(Attr::Name).to_owned(), Ty::declared(formal).unwrap_or(Ty::Int)))
            .collect_vec();
        let mut holes = ids(node.children().skip(1));
        let body = format!(
            "if ({}{}$${}) yield {};",
            if holes.len() == 2 { "$$0 && " } else { "" },
            if is_all { "!" } else { "" },
            holes.len() - 1,
            !is_all
        );
        let mut text = String::new();
        for ((name, ty), ends) in variables.iter().zip(ends.chunks(2)) {
            let counter = self.temporary("at");
            let (least, most) = ty.bounds().unwrap_or_default();
            let at = holes.len();
            for (end, _) in ends {
                let translated = self.translated.get(end).copied().unwrap_or(*end);
                holes.push(self.ir.duplicate(translated));
            }
            text += &format!(
                "for (long {counter} = java.lang.Math.max($${at} + {}L, {least}L); {counter} <= java.lang.Math.min($${} + {}L, {most}L); {counter}++) {{ {ty} {name} = ({ty}) {counter};",
                ends[0].1,
                at + 1,
                ends[1].1
            );
        }
        let closers = "}".repeat(variables.len());
        expression(
            self.ir,
            &format!("switch (0) {{ default -> {{ {text} {body} {closers} yield {is_all}; }} }}"),
            &holes,
            place,
        )
    }
}
