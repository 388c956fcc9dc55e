//! `assertions-to-checks`: JML becomes Java that throws an `AssertionError` where a claim is false.

mod translate;

use indexmap::IndexMap;
use itertools::Itertools;

use self::translate::Reading;
use super::edit::{self, expression, ids, statements};
use super::jml::{self, Arithmetic};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::flow::{Flow, flows};
use crate::analysis::java::shape;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::ir::javaml::annotation::{Builtin, Math};
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// Claims that are checked wherever they stand.
const IN_PLACE: [Claim; 4] = [Claim::Assert, Claim::Assume, Claim::LoopPre, Claim::LoopPost];

struct Checker<'a> {
    ir: &'a mut Ir,
    flow: Flow,
    warnings: &'a mut Vec<Diagnostic>,
    /// For each method, the variables that keep values from its entry, by what they keep.
    olds: IndexMap<NodeId, IndexMap<String, (String, NodeId)>>,
    temporaries: usize,
}

/// How the message of a failed check starts.
pub(crate) fn failure_prefix(place: Place) -> String {
    format!("{place}: ")
}

/// Makes an assertion, or a Java `assert`, a claim that is checked only while one of some system properties is true.
pub(crate) fn make_optional(ir: &mut Ir, claim: NodeId, properties: &[String]) -> Result<()> {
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
    if ir.node(claim).attr(Attr::Text).is_none() {
        ir.set(claim, Attr::Text, &text_of(ir.node(parts[0])));
    }
    parts.iter().for_each(|&part| ir.detach(part));
    let is_off =
        properties.iter().map(|property| format!("!java.lang.Boolean.getBoolean(\"{property}\")")).join(" && ");
    let condition = expression(ir, &format!("{is_off} || $$0"), &parts, place)?;
    ir.append(claim, condition);
    Ok(())
}

fn claims(subject: Node<'_>, claim: Claim) -> impl Iterator<Item = Node<'_>> {
    shape::claims(subject, claim).into_iter().map(View::node)
}

fn no_check(place: Place, reason: &str) -> Diagnostic {
    Diagnostic::warning(place, format!("this claim gets no check: {reason}"))
}

pub(crate) fn run(ir: &mut Ir, math: Math, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    edit::keep_originals(ir, "assertions-to-checks")?;
    let expansion = jml::expand(ir, Arithmetic::Default(math));
    warnings.extend(expansion.unread.iter().map(|unread| no_check(unread.place, &unread.reason)));
    expansion.consumed.into_iter().for_each(|comment| ir.detach(comment));
    on_expanded(ir, warnings)
}

/// As [`run`], for JML that has been expanded.
pub(crate) fn on_expanded(ir: &mut Ir, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    for (file, flow) in flows(ir) {
        let mut checker = Checker { ir, flow, warnings, olds: IndexMap::new(), temporaries: 0 };
        checker.ghosts(file)?;
        checker.file(file)?;
        let is_internal = |node: &Node<'_>| matches!(Claim::of(*node), Some(Claim::Signals | Claim::Assignable));
        ids(ir.node(file).subtree().filter(is_internal)).into_iter().for_each(|claim| ir.detach(claim));
    }
    Ok(())
}

impl Checker<'_> {
    /// Ghost code runs, so that the checks can read its variables.
    fn ghosts(&mut self, file: NodeId) -> Result<()> {
        let is_ghost = |call: &view::Send<'_>| call.message() == Builtin::Ghost.spelling();
        for value in ids(self.ir.node(file).descendants().filter(is_ghost).map(View::node)) {
            let java = match self.translate(value)? {
                Some(java) => java,
                None => {
                    let nothing = self
                        .flow
                        .primitives
                        .get(&value)
                        .map_or("null", |ty| if ty.is_integral() || ty.is_real() { "0" } else { "false" });
                    expression(self.ir, nothing, &[], self.ir.node(value).place())?
                }
            };
            self.ir.replace(value, java);
        }
        let is_declared_big =
            |ty: &view::Type<'_>| ty.name().starts_with('\\') && ty.node().enclosing::<view::Assertion<'_>>().is_none();
        for ty in ids(self.ir.node(file).descendants().filter(is_declared_big).map(View::node)) {
            self.warnings
                .push(Diagnostic::warning(self.ir.node(ty).place(), "in the checks, this `\\bigint` is a `long`"));
            self.ir.set(ty, Attr::Name, "long");
        }
        Ok(())
    }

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
        let stray = |node: Node<'_>| match Claim::of(node)? {
            Claim::LoopInvariant | Claim::Decreases if !shape::is_about_next(node) => {
                Some(no_check(node.place(), "no loop follows it"))
            }
            Claim::Assignable => Some(no_check(node.place(), "a run does not show what may be assigned")),
            _ => None,
        };
        let strays = nodes().filter_map(stray).collect_vec();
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
            let is_open = shape::keeps_invariants(node);
            let invariants = ids(node
                .parent()
                .filter(|_| is_open)
                .into_iter()
                .flat_map(|class| claims(class, Claim::ClassInvariant)));
            let body = node.child(Tag::Block).map_or(routine, Node::id);
            let signals = ids(claims(node, Claim::Signals));
            let (requires, inferred): (Vec<NodeId>, Vec<NodeId>) =
                requires.into_iter().partition(|&own| self.ir.node(own).view().is_some_and(shape::is_written));
            let on_throw = self.checks(&signals)?;
            if !on_throw.is_empty() {
                edit::on_throw(self.ir, body, &on_throw)?;
            }
            let [noted, mut exit] = self.deferred(&inferred)?;
            exit.extend(self.checks(&[ensures, invariants.clone()].concat())?);
            if !exit.is_empty() {
                edit::at_exit(self.ir, routine, &exit)?;
            }
            let mut entry = self.checks(&[requires, if is_method { invariants } else { Vec::new() }].concat())?;
            entry.extend(noted);
            entry.extend(
                self.olds
                    .swap_remove(&routine)
                    .into_iter()
                    .flat_map(IndexMap::into_values)
                    .map(|(_, declaration)| declaration),
            );
            edit::prepend(self.ir, body, &entry);
        }
        Ok(())
    }

    /// An inferred `requires` speaks of the calls that return. So it is worked out on entry, and fails at the exit.
    fn deferred(&mut self, requires: &[NodeId]) -> Result<[Vec<NodeId>; 2]> {
        let mut entry = Vec::new();
        let mut exit = Vec::new();
        for &assertion in requires {
            let Some(condition) = self.translate(assertion)? else { continue };
            let place = self.ir.node(assertion).place();
            let met = self.temporary("met");
            let text = format!(
                "boolean {met} = false; try {{ {met} = $$0; }} catch (java.lang.RuntimeException $undefined) {{}}"
            );
            entry.extend(statements(self.ir, &text, &[condition], place)?);
            let message = self.message(assertion);
            let text = format!("if (!{met}) throw new java.lang.AssertionError($$0);");
            exit.extend(statements(self.ir, &text, &[message], place)?);
        }
        Ok([entry, exit])
    }

    fn looping(&mut self, looping: NodeId, invariants: &[NodeId], measures: &[NodeId]) -> Result<()> {
        let place = self.ir.node(looping).place();
        let checks = self.checks(invariants)?;
        for &measure in measures {
            let Some(value) = self.translate(measure)? else { continue };
            let message = self.message(measure);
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
        let own = node.view::<view::Assertion<'_>>();
        let claim = own.and_then(view::Assertion::text).map_or_else(|| text_of(node), str::to_owned);
        let text =
            format!("{}{} {claim} is false", failure_prefix(node.place()), own.map_or("assert", view::Assertion::kind));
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

    /// The Java for an assertion or for the value of ghost code, or `None` after a warning.
    fn translate(&mut self, jml: NodeId) -> Result<Option<NodeId>> {
        let node = self.ir.node(jml);
        let claim = Claim::of(node);
        let is_contract = claim.is_some_and(|claim| !claim.is_statement() && claim != Claim::ClassInvariant);
        let routine = if is_contract { shape::subject_of(node) } else { shape::member_of(node) }
            .filter(|routine| shape::is_routine(*routine));
        if let Some(reason) = self.obstacle(node, claim, routine) {
            self.warnings.push(no_check(node.place(), reason));
            return Ok(None);
        }
        let is_at_exit = matches!(claim, Some(Claim::Ensures | Claim::Signals));
        let reading =
            Reading { routine: routine.map(Node::id), is_at_exit, is_old: false, is_on_entry: false, math: Math::Java };
        self.java(node.view().map_or(jml, |assertion: view::Assertion<'_>| assertion.expr().node_id()), reading)
            .map(Some)
    }
}
