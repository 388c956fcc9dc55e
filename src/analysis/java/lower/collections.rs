//! The contracts of the JDK's collections, which speak only of their sizes.

use itertools::Itertools;

use super::{Lowered, Lowerer, Purpose};
use crate::analysis::java::program::{Action, Disturbance, Expr, Fault, Region, Step};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::Node;
use crate::ir::view::{self, BinaryOp, Expr as Source, View};

/// What a call that returns does with the size.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contract {
    Size,
    IsEmpty,
    Keeps,
    /// The first argument is an index of an element.
    KeepsAt,
    /// It throws if there is no element.
    KeepsSome,
    Grows,
    /// The first argument is an index, which may be the size.
    GrowsAt,
    /// It has an element afterwards, and at most one more than before.
    MayGrow,
    Shrinks,
    ShrinksAt,
    ShrinksIfSome,
    MayShrink,
    Clears,
}

impl<'a> Lowerer<'a, '_> {
    fn is_kind_of(&self, ty: &Type, interface: &str) -> bool {
        let is_one = |class| self.resolver.ancestors(class).contains(&self.resolver.library(interface));
        ty.class().is_some_and(|class| self.resolver[class].node.is_none() && is_one(class))
    }

    /// Whether an expression names a variable that holds only the JDK's own plain collections.
    fn is_plain_collection(&self, collection: Source<'a>) -> bool {
        let privacy = &self.effects.privacy;
        privacy.variable(collection.node()).is_some_and(|variable| privacy.holds_plain_collections(variable))
    }

    /// Whether to iterate over a collection, or to ask for its size, runs no code of the sources. Any `List` is taken to
    /// keep the contract of its interface, unless the sources may have one of their own.
    pub(super) fn is_tame(&self, collection: Source<'a>) -> bool {
        let is_list = self.is_kind_of(&self.resolver.type_of(collection), "List");
        self.purpose != Purpose::Model
            && (self.is_plain_collection(collection) || is_list && !self.effects.has_own_collections)
    }

    fn contract(&self, call: view::Send<'a>) -> Option<(Source<'a>, Contract)> {
        let target = call.target()?.expr();
        let ty = self.resolver.type_of(target);
        let [is_list, is_queue, is_set, is_map] =
            ["List", "Queue", "Set", "Map"].map(|name| self.is_kind_of(&ty, name));
        let is_stack = self.resolver.is_library(&ty, "Stack");
        let types = shape::arguments(call.node()).map(|argument| self.resolver.type_of(argument)).collect_vec();
        let has_index = is_list && types.first() == Some(&Type::INT);
        // Any other would be asked for its `hashCode`, or whether it `equals` an element.
        let has_plain_key = types.first().is_some_and(|key| self.is_plain(key) && (key.is_reference() || !is_list));
        let contract = match (call.message(), types.len()) {
            _ if !is_list && !is_queue && !is_set && !is_map && !self.is_kind_of(&ty, "Collection") => return None,
            ("size", 0) => Contract::Size,
            ("isEmpty", 0) => Contract::IsEmpty,
            ("empty", 0) if is_stack => Contract::IsEmpty,
            ("clear", 0) => Contract::Clears,
            ("get", 1) | ("set", 2) if has_index => Contract::KeepsAt,
            ("add", 2) if has_index => Contract::GrowsAt,
            ("remove", 1) if has_index => Contract::ShrinksAt,
            ("add" | "addFirst" | "addLast" | "push" | "offer" | "offerFirst" | "offerLast", 1)
                if is_list || is_queue =>
            {
                Contract::Grows
            }
            ("pop" | "remove" | "removeFirst" | "removeLast", 0) => Contract::Shrinks,
            ("poll" | "pollFirst" | "pollLast", 0) => Contract::ShrinksIfSome,
            ("peek", 0) if is_stack => Contract::KeepsSome,
            ("getFirst" | "getLast" | "element", 0) => Contract::KeepsSome,
            ("peek" | "peekFirst" | "peekLast", 0) => Contract::Keeps,
            ("contains" | "containsKey" | "indexOf", 1) if has_plain_key => Contract::Keeps,
            ("get", 1) | ("getOrDefault", 2) if is_map && has_plain_key => Contract::Keeps,
            ("add", 1) | ("put" | "putIfAbsent", 2) if has_plain_key => Contract::MayGrow,
            ("remove", 1) if has_plain_key => Contract::MayShrink,
            _ => return None,
        };
        self.is_tame(target).then_some((target, contract))
    }

    pub(super) fn is_collection_call(&self, call: view::Send<'a>) -> bool {
        self.contract(call).is_some()
    }

    fn size_of(&mut self, collection: Expr) -> Expr {
        self.read_region(Region::Size, Ty::Int, vec![collection])
    }

    /// Lowers a call for which [`Self::is_collection_call`].
    pub(super) fn collection_call(&mut self, call: view::Send<'a>) -> Lowered<Option<Expr>> {
        let node = call.node();
        let Some((target, contract)) = self.contract(call) else { return super::unsupported(node, "this call") };
        let mut collection = [self.object(target)?];
        if matches!(contract, Contract::Size | Contract::IsEmpty) {
            let [collection] = collection;
            let size =
                self.size_of(collection.clone()).requiring(Fault::Null, collection.is_present()).at(node.place());
            return Ok(Some(if contract == Contract::Size { size } else { size.compare(BinaryOp::Eq, 0) }));
        }
        let arguments = self.operands(&mut collection, shape::arguments(node), Self::expression)?;
        let [collection] = collection.map(|collection| self.keep(collection));
        let arguments = arguments.into_iter().map(|argument| self.keep(argument)).collect_vec();
        self.need(Fault::Null, collection.is_present(), node.place());
        let size = self.size_of(collection.clone());
        let size = self.keep(size);
        let has_some = size.clone().compare(BinaryOp::Gt, 0);
        let what = format!("the call of `{}`", call.message());
        let is_legal = match contract {
            Contract::KeepsAt | Contract::ShrinksAt => arguments[0].is_between(Expr::int(0), size.clone()),
            Contract::GrowsAt => arguments[0]
                .clone()
                .compare(BinaryOp::Ge, 0)
                .and(arguments[0].clone().binary(BinaryOp::Le, size.clone())),
            Contract::KeepsSome | Contract::Shrinks => has_some.clone(),
            _ => Expr::truth(true),
        };
        self.need(Fault::Call, is_legal, node.place());
        // An `ArrayDeque` refuses null, and a list of another class may refuse anything.
        let is_list = self.is_kind_of(&self.resolver.type_of(target), "List");
        let may_be_null = !is_list && arguments.iter().any(|argument| argument.ty.is_reference());
        if !self.is_plain_collection(target) || may_be_null && contract == Contract::Grows {
            self.may_throw(node, &what)?;
        }
        let [more, fewer] = [BinaryOp::Add, BinaryOp::Sub].map(|op| size.clone().compare(op, 1));
        let after = match contract {
            Contract::Size | Contract::IsEmpty | Contract::Keeps | Contract::KeepsAt | Contract::KeepsSome => None,
            Contract::Grows | Contract::GrowsAt => Some(more),
            Contract::MayGrow => Some(has_some.and(self.any_value(Ty::Boolean, None)).choose(size, more)),
            Contract::Shrinks | Contract::ShrinksAt => Some(fewer),
            Contract::ShrinksIfSome => Some(has_some.choose(fewer, size)),
            Contract::MayShrink => Some(has_some.and(self.any_value(Ty::Boolean, None)).choose(fewer, size)),
            Contract::Clears => Some(Expr::int(0)),
        };
        if let Some(after) = after {
            // The memory runs out before the size could wrap.
            self.emit(Action::Assume(after.clone().compare(BinaryOp::Ge, 0)));
            self.resize(target, collection, after, node)?;
        } else if call.message() == "set" && !self.is_private_collection(target) {
            // `Arrays.asList` writes through to its array.
            let region = Region::Elements(Ty::Object);
            self.summary.writes.insert(region.clone());
            self.forbid_writes();
            let cause = self.cause(node, "this list may be a view of an array");
            self.disturb(Some(Vec::from_iter((!self.is_plain_collection(target)).then_some(region))), cause);
        }
        match self.resolver.type_of(Source::Send(call)) {
            Type::Void => Ok(None),
            ty => self.ty(&ty, node).and_then(|ty| self.arbitrary(ty, node, &what)).map(Some),
        }
    }

    /// Any other collection may be a view of this one, or this one of it, but for the plain ones in the fields of `this`.
    fn resize(&mut self, target: Source<'a>, collection: Expr, size: Expr, node: Node<'a>) -> Lowered<()> {
        if self.is_private_collection(target) {
            self.summary.initializes.insert(Region::Size);
        } else {
            self.summary.writes.insert(Region::Size);
            if self.is_plain_collection(target) {
                self.check_write(&Region::Size, &collection, None)
            } else {
                self.forbid_writes()
            }
            let effects = self.effects;
            let class = self.resolver.class_around(node);
            let fields = class.into_iter().flat_map(|class| effects.resolver.declared_fields(class));
            let mut kept = Vec::new();
            for (field, this) in fields.filter(|field| !field.is_static).cartesian_product(self.frame().this.clone()) {
                let is_apart = self.is_plain_collection(target)
                    || effects.privacy.sharing(field, &|call| self.is_collection_call(call)).is_none();
                if is_apart && field.declaration.is_some_and(|own| effects.privacy.holds_plain_collections(own)) {
                    kept.push(self.read_field(field, this, node)?);
                }
            }
            let cause = Some(self.cause(node, "another collection may be a view of this one"));
            self.step(Step::Disturb(Disturbance {
                regions: Some(vec![Region::Size]),
                kept,
                cause,
                ..Disturbance::default()
            }));
        }
        self.write_region(Region::Size, collection, size);
        Ok(())
    }
}
