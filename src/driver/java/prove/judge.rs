//! Finds the claims of a program, and has those of each method proved or refuted.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::answers::Answers;
use super::replay::Attempt;
use super::{Options, induction, is_given};
use crate::analysis::java::lower::{self, Effects};
use crate::analysis::java::program::{Action, Origin, Program, Step, Stmt};
use crate::analysis::java::resolve::{Call, Resolver};
use crate::analysis::java::shape;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::invariant::proof::{self, Claims, Doubted, Doubts};
use crate::ir::javaml::annotation::words;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, Callable, View};
use crate::ir::{Ir, Node, NodeId, Tag};
use crate::passes::java::jml::Expansion;
use crate::tools::java::z3;

/// A claim, and what has been found of it.
pub(super) struct Judged {
    /// An `assertion`, an `assert`, or a call.
    pub(super) claim: NodeId,
    pub(super) place: Place,
    pub(super) kind: String,
    pub(super) text: String,
    /// For a call, the method whose precondition is the claim.
    pub(super) callee: Option<String>,
    /// The method in whose proof it is judged.
    pub(super) routine: Option<NodeId>,
    /// Why it is not proved.
    pub(super) doubt: Option<String>,
    pub(super) remark: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    /// With its JML expanded.
    pub(super) ir: &'a Ir,
    pub(super) expansion: &'a Expansion,
    pub(super) z3: &'a Path,
    pub(super) options: &'a Options<'a>,
}

fn written_text(claim: Node<'_>) -> String {
    claim.view().and_then(view::Assertion::text).map_or_else(|| text_of(claim.first().unwrap_or(claim)), str::to_owned)
}

pub(super) fn why(error: &Diagnostic) -> String {
    format!("line {}: {}", error.place().line, error.message())
}

fn relied_on(program: &Program) -> impl Iterator<Item = NodeId> {
    Stmt::all_in(&program.setup).chain(Stmt::all_in(&program.body)).filter_map(|statement| {
        if let Action::Proof(Step::Rely(claim, _)) = statement.action { Some(claim) } else { None }
    })
}

impl Judged {
    fn new(claim: Node<'_>) -> Self {
        let kind = Claim::of(claim);
        let owner = match kind {
            Some(Claim::Requires | Claim::ClassInvariant) => None,
            Some(Claim::Ensures | Claim::Signals | Claim::Assignable) => shape::subject_of(claim),
            _ if claim.tag() == Tag::Constructor => Some(claim),
            _ => shape::owner_of(claim),
        };
        let routine = owner.filter(|owner| shape::is_routine(*owner)).map(Node::id);
        let doubt = (routine.is_none() && kind != Some(Claim::ClassInvariant)).then(|| match kind {
            Some(Claim::Requires) if shape::is_about_next(claim) => "a precondition is up to the callers",
            Some(Claim::Requires) => "no method follows this clause",
            _ => "only the bodies of methods and constructors are supported",
        });
        let kind = kind.unwrap_or(Claim::Assert).kind().to_owned();
        Self {
            claim: claim.id(),
            place: claim.place(),
            kind,
            text: written_text(claim),
            callee: None,
            routine,
            doubt: doubt.map(str::to_owned),
            remark: None,
        }
    }
}

impl<'a> Judge<'a> {
    fn is_users(&self, claim: NodeId) -> bool {
        self.ir.node(claim).view().is_none_or(shape::is_written)
    }

    fn solver(&self) -> impl Fn(&[String]) -> Result<Vec<Vec<String>>> {
        let deadline = Instant::now() + Duration::from_secs(self.options.seconds.min(1 << 30));
        move |scripts| z3::solve(self.z3, scripts, deadline)
    }

    /// The calls of methods that have preconditions.
    fn calls(&self, resolver: &Resolver<'a>) -> Vec<Judged> {
        let nodes = || shape::files(self.ir).flat_map(Node::subtree);
        let requires = |method: Callable<'a>| {
            shape::claims(method.node(), Claim::Requires)
                .into_iter()
                .filter(|&own| shape::is_written(own))
                .collect_vec()
        };
        let has_unread =
            |method: Callable<'a>| self.expansion.incomplete.get(&method.node_id()) == Some(&Claim::Requires);
        let guarded = nodes()
            .filter_map(Callable::cast)
            .filter(|&method| !requires(method).is_empty() || has_unread(method))
            .into_group_map_by(|method| method.name());
        let call = |node: Node<'a>| {
            let name = match node.element() {
                view::Element::Send(call) => guarded.contains_key(call.message()).then_some(Some(call.message()))?,
                view::Element::New(new) => new.ty().name().rsplit('.').next(),
                view::Element::Constructor(own) if own.call().is_none() => None,
                view::Element::ThisCall(_) | view::Element::SuperCall(_) | view::Element::EnumConstant(_) => None,
                _ => return None,
            };
            let is_virtual = |call: &Call<'a>| {
                node.tag() == Tag::Send
                    && !call.method.is_static
                    && !node.views().map(view::Target::expr).any(shape::is_super)
            };
            let targets = resolver.call(node).and_then(|call| {
                if is_virtual(&call) { resolver.targets(&call) } else { Some(vec![(call.method, Vec::new())]) }
            });
            let is_meant = |own: &Callable<'a>| {
                guarded.get(own.name()).is_some_and(|all| all.iter().any(|other| other.node_id() == own.node_id()))
            };
            let callees = match &targets {
                Some(targets) => {
                    targets.iter().filter_map(|(method, _)| method.written()).filter(is_meant).collect_vec()
                }
                None => guarded.get(name?)?.clone(),
            };
            let mut judged = Judged {
                kind: Claim::Requires.kind().to_owned(),
                callee: Some(callees.first()?.name().to_owned()),
                ..Judged::new(node)
            };
            judged.text = callees
                .iter()
                .flat_map(|&callee| requires(callee))
                .map(|own| written_text(own.node()))
                .unique()
                .join("; ");
            let doubt = match targets {
                None => Some("it is not sure which method this calls"),
                Some(_) => {
                    callees.into_iter().any(has_unread).then_some("a precondition of the method is not understood")
                }
            };
            judged.routine = judged.routine.filter(|_| doubt.is_none());
            Some(Judged { doubt: doubt.map(str::to_owned).or(judged.doubt.take()), ..judged })
        };
        let in_code = nodes().filter(|_| self.options.checks_calls && !guarded.is_empty()).filter_map(call);
        in_code.filter(|judged| self.ir.node(judged.claim).enclosing::<view::Assertion<'a>>().is_none()).collect()
    }

    /// The claims of the routines that are `chosen`, and those of none. A contract of any other routine is relied on if
    /// the one at its place `is_proved`.
    pub(super) fn prove(
        &self,
        chosen: &dyn Fn(Node<'a>) -> bool,
        is_proved: &dyn Fn(Place) -> bool,
    ) -> Result<Vec<Judged>> {
        let resolver = Resolver::new(self.ir);
        let effects = Effects::with_tests(self.ir, &resolver, self.options.has_tests);
        let is_claim = |node: &Node<'_>| {
            matches!(node.tag(), Tag::Assert | Tag::Assertion)
                && (!is_given(*node) || Claim::of(*node) == Some(Claim::Requires) && !shape::is_about_next(*node))
        };
        let all = shape::files(self.ir)
            .flat_map(Node::subtree)
            .filter(is_claim)
            .map(Judged::new)
            .chain(self.calls(&resolver));
        let (mut claims, left_out): (Vec<Judged>, Vec<Judged>) =
            all.partition(|judged| judged.routine.is_none_or(|routine| chosen(self.ir.node(routine))));
        let mut programs = IndexMap::new();
        for routine in claims.iter().filter_map(|judged| self.ir.node(judged.routine?).view::<Callable<'a>>()) {
            crate::job::go_on()?;
            programs
                .entry(routine.node_id())
                .or_insert_with(|| lower::for_proof(routine, &effects, self.options.checks_calls));
        }
        let mut lowered = FxHashMap::default();
        for (routine, program) in &programs {
            let checks: FxHashSet<NodeId> = program
                .iter()
                .flat_map(|program| Stmt::checks_in(&program.body))
                .filter(|check| check.origin == Origin::Own)
                .map(|check| check.claim)
                .collect();
            let skipped: FxHashMap<NodeId, String> = program
                .iter()
                .flat_map(|program| &program.skipped)
                .map(|(claim, error)| (*claim, why(error)))
                .collect();
            lowered.insert(*routine, (checks, skipped));
        }
        for (judged, routine) in claims.iter_mut().filter_map(|judged| judged.routine.map(|routine| (judged, routine)))
        {
            let (checks, skipped) = &lowered[&routine];
            let is_missing = || (!checks.contains(&judged.claim)).then(|| "a claim here is not supported".to_owned());
            judged.doubt = programs[&routine]
                .as_ref()
                .err()
                .map(why)
                .or_else(|| skipped.get(&judged.claim).cloned())
                .or_else(is_missing);
        }
        let programs =
            programs.iter().filter_map(|(routine, program)| Some((*routine, program.as_ref().ok()?))).collect_vec();
        let inductions = induction::programs(self.ir, &resolver, &effects, &mut claims)?;
        self.settle(
            [&inductions.iter().map(|(routine, program)| (*routine, program)).collect_vec(), &programs],
            &mut claims,
            left_out.iter().filter(|judged| !is_proved(judged.place)).map(|judged| judged.claim).collect(),
        )?;
        let givens = programs
            .iter()
            .flat_map(|(_, program)| &program.skipped)
            .filter(|(claim, _)| is_given(self.ir.node(*claim)))
            .unique_by(|(claim, _)| *claim);
        claims.extend(givens.map(|(claim, error)| Judged {
            routine: None,
            doubt: Some(format!("it is not used; {}", why(error))),
            ..Judged::new(self.ir.node(*claim))
        }));
        Ok(claims)
    }

    /// Proves each program from the invariants of classes and the contracts of the methods that it calls. When one of
    /// those turns out not to be proved, the programs that relied on it are tried again without it. What is left holds by
    /// induction on the length of a run. The first of the `stages` has the programs for invariants, on which most rely.
    fn settle(
        &self,
        stages: [&[(NodeId, &Program)]; 2],
        claims: &mut [Judged],
        mut distrusted: FxHashSet<NodeId>,
    ) -> Result<()> {
        let is_invariant = |claim: NodeId| Claim::of(self.ir.node(claim)) == Some(Claim::ClassInvariant);
        let answers = Answers::default();
        let positions: FxHashMap<NodeId, usize> = claims.iter().enumerate().map(|(at, own)| (own.claim, at)).collect();
        let mut waiting = stages.map(|programs| (0..programs.len()).collect::<BTreeSet<_>>());
        distrusted.extend(claims.iter().filter(|judged| judged.doubt.is_some()).map(|judged| judged.claim));
        while let Some(stage) = waiting.iter().position(|numbers| !numbers.is_empty()) {
            let prove = |(routine, program): (NodeId, &Program)| {
                let claims = Claims {
                    is_written: &|claim| self.is_users(claim),
                    is_invariant: &is_invariant,
                    is_trusted: &|claim| !distrusted.contains(&claim),
                };
                let solver = self.solver();
                Ok((routine, proof::prove(program, &claims, &|scripts| answers.of(scripts, &solver))?))
            };
            let programs = std::mem::take(&mut waiting[stage]).into_iter().map(|at| stages[stage][at]).collect_vec();
            let doubts: Vec<(NodeId, Doubts)> =
                programs.into_par_iter().with_max_len(1).map(prove).collect::<Result<_>>()?;
            let mut fallen = FxHashSet::default();
            for (routine, (claim, doubt)) in doubts.into_iter().flat_map(|(own, all)| std::iter::repeat(own).zip(all)) {
                let Some(judged) = positions.get(&claim).map(|&at| &mut claims[at]) else { continue };
                if judged.doubt.is_none() && is_invariant(claim) {
                    judged.doubt = Some(induction::doubt(self.ir.node(routine), &doubt));
                    fallen.insert(claim);
                } else if judged.doubt.is_none() && judged.routine == Some(routine) {
                    judged.doubt = Some(doubt);
                    fallen.insert(claim);
                }
            }
            for (numbers, programs) in waiting.iter_mut().zip(stages) {
                numbers
                    .extend(programs.iter().positions(|(_, own)| relied_on(own).any(|claim| fallen.contains(&claim))));
            }
            distrusted.extend(fallen);
        }
        Ok(())
    }

    /// Calls that z3 expects to break the claims that are not proved.
    pub(super) fn refute(&self, claims: &[Judged]) -> Result<Vec<Attempt>> {
        let resolver = Resolver::new(self.ir);
        let effects = Effects::new(self.ir, &resolver);
        // These clauses put a field in a data group, which an `assignable` may name for it.
        let mut unread = self.expansion.unread.iter().flat_map(|unread| words(&unread.text).chain([&*unread.kind]));
        let has_groups = unread.any(|word| ["in", "maps"].contains(&word));
        // No one asked for an inferred claim to be tried, so its method must be sure to do nothing but compute.
        let is_tried = |judged: &Judged| {
            let routine = judged.routine.and_then(|routine| self.ir.node(routine).view());
            self.options.tried.contains(&judged.claim) && routine.is_some_and(|routine| effects.is_contained(routine))
        };
        let is_doubted = |judged: &&Judged| {
            judged.doubt.is_some()
                && (self.is_users(judged.claim) || is_tried(judged))
                && !(has_groups && Claim::of(self.ir.node(judged.claim)) == Some(Claim::Assignable))
        };
        let doubted = claims
            .iter()
            .filter(is_doubted)
            .filter_map(|judged| Some(((judged.routine?, !self.is_users(judged.claim)), judged.claim)))
            .into_group_map();
        // An input is no refutation unless it is known to meet every precondition.
        let lower = |((routine, is_inferred), claims): ((NodeId, bool), Vec<NodeId>)| {
            let routine = self.ir.node(routine).view().filter(|_| !self.expansion.incomplete.contains_key(&routine))?;
            let program = lower::for_refutation(routine, &effects, self.options.checks_calls, is_inferred).ok()?;
            program
                .skipped
                .iter()
                .all(|(claim, _)| !is_given(self.ir.node(*claim)))
                .then_some((routine, program, claims))
        };
        let programs = doubted.into_iter().sorted().filter_map(lower).collect_vec();
        let kind_of = |claim: NodeId| match self.ir.node(claim) {
            claim if claim.tag() == Tag::Assert => Doubted::Assert,
            claim if Claim::of(claim) == Some(Claim::Assignable) => Doubted::Frame,
            _ if !self.is_users(claim) => Doubted::Inferred,
            _ => Doubted::Clause,
        };
        let refute = |(routine, program, claims): &(Callable<'a>, Program, Vec<NodeId>)| {
            let found = proof::refute(program, claims, &kind_of, &self.solver())?;
            Ok(found
                .into_iter()
                .map(|(claim, arguments)| Attempt::new(*routine, program, claim, &arguments))
                .collect_vec())
        };
        Ok(programs.par_iter().with_max_len(1).map(refute).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
