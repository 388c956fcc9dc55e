//! Class invariants, by induction over the methods.
//!
//! An invariant may read only what its object's own methods can change. It is then true at each *gate*, a method through
//! which other code gets at the object, if every constructor makes it true and every gate that writes keeps it: at its
//! return, at a throw, and wherever it runs code that could come back in. A proof of that is a program of its own.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::effects::{Summary, Unit};
use super::{Effects, Frame, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::privacy::{Use, is_call_on_this};
use crate::analysis::java::program::{Action, Check, Expr, Kind, Origin, Program, Region, Step, Stmt};
use crate::analysis::java::resolve::{ClassId, Field, Method};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Assertion, BinaryOp, View, Visibility};
use crate::ir::{Node, NodeId, Tag};

/// The invariants of one class.
#[derive(Default)]
pub(crate) struct Invariants<'a> {
    pub(crate) admitted: Vec<Assertion<'a>>,
    /// Those that no induction could prove, each with the reason.
    pub(crate) refused: Vec<(NodeId, String)>,
    /// The members that may change what the admitted ones read, other than by calling a gate that is not private.
    writers: FxHashSet<NodeId>,
    /// The private writers that are called from outside the object's own code, or by themselves.
    private_gates: FxHashSet<NodeId>,
    /// The fields whose arrays or collections they look into.
    containers: Vec<Rc<Field<'a>>>,
}

/// The object of the method in hand.
#[derive(Clone)]
pub(super) struct Subject<'a> {
    this: Expr,
    class: ClassId,
    invariants: Rc<Invariants<'a>>,
    conditions: Vec<(NodeId, Expr)>,
    /// It is being made, and no other code can have it.
    is_unseen: bool,
}

/// What an invariant reads of its object.
#[derive(Default)]
struct Footprint<'a> {
    fields: Vec<Rc<Field<'a>>>,
    containers: Vec<Rc<Field<'a>>>,
}

impl<'a> Invariants<'a> {
    pub(super) fn of(class: ClassId, effects: &Effects<'a, '_>) -> Self {
        let mut all = Self::default();
        let Some(node) = effects.resolver[class].node else { return all };
        let privacy = &effects.privacy;
        let mut writes = Vec::new();
        for invariant in shape::claims(node, Claim::ClassInvariant) {
            let mut lowerer = Lowerer::new(node, effects, Purpose::Proof);
            match lowerer.footprint(class, invariant) {
                Ok(Footprint { fields, containers }) => {
                    let is_write = |name: &Node<'a>| {
                        privacy.use_of(*name, &|call| lowerer.is_collection_call(call)) == Use::Writes
                    };
                    writes
                        .extend(fields.iter().flat_map(|field| field.declaration).flat_map(|own| privacy.writes(own)));
                    let uses = containers.iter().flat_map(|field| field.declaration).flat_map(|own| privacy.uses(own));
                    writes.extend(uses.filter(is_write));
                    all.containers.extend(containers);
                    all.admitted.push(invariant);
                }
                Err(reason) => all.refused.push((invariant.node_id(), reason)),
            }
        }
        all.containers = all.containers.into_iter().unique_by(Rc::as_ptr).collect();
        all.writers = privacy.writers(node, writes.into_iter());
        let is_gate = |method: &view::Method<'a>| {
            let is_inner = |call: Node<'a>| {
                is_call_on_this(call, node)
                    && effects.resolver.call(call).is_some()
                    && !shape::is_within(call, method.node())
            };
            let mut near = privacy.calls_of(method.name()).filter(|call| call.place().source == node.place().source);
            method.visibility() == Some(Visibility::Private)
                && all.writers.contains(&method.node_id())
                && !near.all(is_inner)
        };
        all.private_gates = node.views().filter(is_gate).map(View::node_id).collect();
        all
    }

    fn is_gate(&self, code: Node<'a>) -> bool {
        code.tag() == Tag::Method && (shape::keeps_invariants(code) || self.private_gates.contains(&code.id()))
    }
}

/// For each constructor of a class and each gate that writes, its node and the program that checks the invariants.
pub(crate) fn for_invariants<'a>(class: ClassId, effects: &Effects<'a, '_>) -> Vec<(Node<'a>, Lowered<Program>)> {
    let resolver = effects.resolver;
    let invariants = effects.invariants(class);
    let members = resolver[class].node.into_iter().flat_map(Node::children);
    let gates = members.filter(|code| invariants.is_gate(*code) && invariants.writers.contains(&code.id()));
    let gates = gates.filter_map(|code| resolver.method_of(code.view()?)).filter(|method| !method.is_static);
    let lower = |method: Rc<Method<'a>>| {
        let code = effects.node_of(&Unit::Method(method.clone()));
        (code, Lowerer { judges_invariants: true, ..Lowerer::new(code, effects, Purpose::Proof) }.whole_of(&method))
    };
    resolver
        .constructors(class)
        .iter()
        .cloned()
        .chain(gates)
        .filter(|_| !invariants.admitted.is_empty())
        .map(lower)
        .collect()
}

impl<'a> Lowerer<'a, '_> {
    /// What an invariant reads, or why other code could break it.
    fn footprint(&mut self, class: ClassId, invariant: Assertion<'a>) -> Result<Footprint<'a>, String> {
        let privacy = &self.effects.privacy;
        if !matches!(self.entry.tag(), Tag::Class | Tag::Enum | Tag::Record) {
            return Err("invariants are proved only of named classes".to_owned());
        } else if invariant.keyword().is_some_and(|keyword| keyword.contains("static")) {
            return Err("static invariants are not supported".to_owned());
        } else if self.entry.views().any(view::Method::native) {
            return Err("a native method may assign any field".to_owned());
        }
        let this = self.any_value(Ty::Object, None);
        self.frames.push(Frame::new(self.entry, Some(this.clone())));
        let condition = self.plain(invariant).map_err(|error| error.message().to_owned())?;
        let field_at = |read: &Expr| {
            let Kind::Read(region, _) = read.kind else { return None };
            let (Region::Field(id) | Region::Final(id)) = self.program.regions.get_index(region)?.0 else {
                return None;
            };
            let field = self.resolver.field_of_declaration(self.entry.ir().node(*id).view()?)?;
            let is_own = bare(&read.operands[0]).kind == this.kind && (field.is_final || field.owner == class);
            (is_own || field.is_static).then_some(field)
        };
        let mut footprint = Footprint::default();
        for part in condition.parts() {
            let region =
                if let Kind::Read(region, _) = part.kind { self.program.regions.get_index(region) } else { None };
            let beyond = || "it reads state that is not this class's own".to_owned();
            match (part.kind, region.map(|(region, _)| region)) {
                (Kind::Element(_), _) | (_, Some(Region::Size)) => {
                    let field =
                        field_at(bare(&part.operands[0])).filter(|field| field.owner == class).ok_or_else(beyond)?;
                    privacy.sharing(&field, &|call| self.is_collection_call(call)).map_or(Ok(()), Err)?;
                    footprint.containers.push(field);
                }
                (_, Some(Region::Field(_) | Region::Final(_))) => {
                    let field = field_at(part).ok_or_else(beyond)?;
                    privacy.exposure(&field).map_or(Ok(()), Err)?;
                    footprint.fields.push(field);
                }
                (Kind::Call(function, _) | Kind::Returns(function, _), _)
                    if !self.program.functions[function].reads.is_empty() =>
                {
                    return Err("it calls a recursive method that reads the heap".to_owned());
                }
                _ => {}
            }
        }
        Ok(footprint)
    }

    /// Each admitted invariant of the frame's object, with all that keeps it from throwing.
    fn conditions(&mut self, invariants: &Invariants<'a>) -> Lowered<Vec<(NodeId, Expr)>> {
        let lower = |&invariant: &Assertion<'a>| {
            self.plain(invariant).map(|condition| (invariant.node_id(), condition.is_defined().and(condition)))
        };
        invariants.admitted.iter().map(lower).collect()
    }

    /// At the start of the method in hand.
    pub(super) fn take_invariants(&mut self, class: ClassId) -> Lowered<()> {
        let Some(this) = self.frame().this.clone().filter(|_| self.purpose == Purpose::Proof) else { return Ok(()) };
        let invariants = self.effects.invariants(class);
        let is_method = self.entry.tag() == Tag::Method;
        let is_unseen = !is_method && self.effects.privacy.is_made_unseen(class);
        // A private method may run while the object is being made, when not even a call out need find it in order.
        let is_inner = is_method && !invariants.is_gate(self.entry);
        let conditions = if is_inner { Vec::new() } else { self.conditions(&invariants)? };
        self.subject =
            Some(Subject { this: this.clone(), class, invariants: invariants.clone(), conditions, is_unseen });
        if !invariants.is_gate(self.entry) {
            return Ok(());
        }
        self.rely_on_subject();
        // No other variable has what is the object's own.
        let mut others = self.program.parameters.iter().flatten().map(|&own| self.read(own)).collect_vec();
        for field in &invariants.containers {
            let own = self.read_field(field, this.clone(), self.entry)?;
            let differs =
                |other: &Expr| own.clone().cast(&Ty::Object).binary(BinaryOp::Ne, other.clone().cast(&Ty::Object));
            let are_apart = Expr::all(others.iter().filter(|other| other.ty.is_reference()).map(differs));
            self.emit(Action::Assume(own.is_present().implies(are_apart)));
            others.push(own);
        }
        Ok(())
    }

    /// The object, where other code can reach it and the code in hand really runs.
    fn exposed_subject(&self) -> Option<Subject<'a>> {
        self.subject.clone().filter(|own| !own.is_unseen && !self.context.is_claimed && !own.conditions.is_empty())
    }

    fn rely_on_subject(&mut self) {
        let conditions = self.exposed_subject().into_iter().flat_map(|subject| subject.conditions);
        conditions.for_each(|(claim, condition)| self.step(Step::Rely(claim, condition)));
    }

    fn checks_of_subject(&self, origin: Origin) -> Vec<Check> {
        let check = |(claim, condition): &(NodeId, Expr)| Check {
            claim: *claim,
            origin,
            before: Vec::new(),
            defined: Expr::truth(true),
            condition: condition.clone(),
        };
        self.subject.iter().flat_map(|subject| &subject.conditions).map(check).collect()
    }

    fn check_subject(&mut self) {
        self.checks_of_subject(Origin::Own).into_iter().for_each(|check| self.emit(Action::Check(check)));
    }

    /// Emits the body of the method in hand, and checks the invariants however it ends.
    pub(super) fn with_invariants(&mut self, body: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        self.catching(false, body, |lowerer, thrown| {
            // An object that no one has is lost with its constructor.
            if lowerer.exposed_subject().is_some() {
                lowerer.check_subject();
            }
            lowerer.throw(thrown);
            Ok(())
        })?;
        self.check_subject();
        Ok(())
    }

    /// The invariants, as candidates for a loop that changes the heap.
    pub(super) fn invariants_for_loop(&self, body: &[Stmt]) -> Vec<Check> {
        let has_gate = self.subject.as_ref().is_some_and(|own| own.invariants.is_gate(self.entry));
        let is_wanted = (has_gate || self.judges_invariants) && !self.context.is_claimed;
        if is_wanted && Stmt::all_in(body).any(Stmt::changes_heap) {
            self.checks_of_subject(Origin::Guess)
        } else {
            Vec::new()
        }
    }

    /// The object that code which is not understood cannot reach.
    pub(super) fn unseen_object(&self) -> Option<Expr> {
        self.subject.as_ref().filter(|subject| subject.is_unseen).map(|subject| subject.this.clone())
    }

    /// The arrays and collections of that object.
    pub(super) fn unseen_contents(&mut self) -> Vec<Expr> {
        let Some(Subject { this, invariants, is_unseen: true, .. }) = self.subject.clone() else { return Vec::new() };
        invariants.containers.iter().filter_map(|field| self.read_field(field, this.clone(), self.at).ok()).collect()
    }

    /// Emits `work`, which stands for code that may call the object's gates and changes it in no other way.
    pub(super) fn calling_out(&mut self, work: impl FnOnce(&mut Self)) {
        if self.judges_invariants && self.exposed_subject().is_some() {
            self.check_subject();
        }
        work(self);
        self.rely_on_subject();
    }

    /// Emits `work`, which stands for some code of the sources that has this summary.
    pub(super) fn standing_for(&mut self, code: Node<'a>, summary: &Summary<'a>, work: impl FnOnce(&mut Self)) {
        let Some(Subject { class, invariants, .. }) = self.subject.clone() else { return work(self) };
        let is_inner_writer = invariants.writers.contains(&code.id()) && !invariants.is_gate(code);
        let is_of_class = |unit: &Unit<'a>| matches!(unit, Unit::Method(own) if own.owner == class && !own.is_static);
        let may_come_back = summary.is_unknown || invariants.is_gate(code) || summary.calls.values().any(is_of_class);
        let is_amid_writes = self.frames.iter().any(|frame| invariants.writers.contains(&frame.code.id()));
        if self.judges_invariants && (is_inner_writer || may_come_back && self.unseen_object().is_some()) {
            self.give_up_invariants(self.subject.clone().as_ref(), self.at, "a call that is too deep to follow");
            work(self);
        } else if self.judges_invariants && may_come_back || invariants.is_gate(self.entry) && !is_amid_writes {
            self.calling_out(work);
        } else {
            work(self);
        }
    }

    /// Notes that code which is not followed may change the object while it is being made, or in the midst of a method.
    pub(super) fn give_up_invariants(&mut self, subject: Option<&Subject<'a>>, node: Node<'a>, what: &str) {
        let claims = subject.filter(|_| self.judges_invariants).into_iter().flat_map(|own| &own.conditions);
        let error = unsupported::<()>(node, what).err();
        self.program.skipped.extend(claims.map(|(claim, _)| *claim).cartesian_product(error));
    }

    /// At the start of a method that is called. Says whether its contract can be relied on, which may need invariants.
    pub(super) fn pass_gate(&mut self, method: &Method<'a>) -> Lowered<bool> {
        let code = self.frame().code;
        let Some(receiver) = self.frame().this.clone().filter(|_| self.purpose == Purpose::Proof) else {
            return Ok(true);
        };
        if self.context.is_claimed {
            // A call in JML may come when the invariants are broken.
            let has_invariants =
                code.parent().is_some_and(|class| !shape::claims(class, Claim::ClassInvariant).is_empty());
            return Ok(!has_invariants);
        }
        let invariants = self.effects.invariants(method.owner);
        if !invariants.is_gate(code) || invariants.admitted.is_empty() {
            return Ok(true);
        }
        let subject = self.subject.clone().filter(|subject| subject.class == method.owner);
        if let Some(subject) = subject.as_ref().filter(|_| self.judges_invariants) {
            self.when(receiver.clone().binary(BinaryOp::Eq, subject.this.clone()), |lowerer| {
                lowerer.check_subject();
                Ok(())
            })?;
        }
        if subject.is_none_or(|subject| subject.this.kind != receiver.kind) {
            let is_simple =
                |(_, own): &(NodeId, Expr)| !own.parts().any(|part| matches!(part.kind, Kind::Quantified(..)));
            let simple = self.conditions(&invariants)?.into_iter().filter(is_simple);
            simple.for_each(|(claim, condition)| self.step(Step::Rely(claim, condition)));
        }
        Ok(true)
    }
}

/// A reference without its casts and its tests for null.
fn bare(reference: &Expr) -> &Expr {
    match reference.kind {
        Kind::Cast | Kind::Requiring(_) => reference.operands.last().map_or(reference, bare),
        _ => reference,
    }
}
