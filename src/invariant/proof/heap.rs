//! How the statements of a lowered program change the symbolic heap.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::{BLOCK, INDEX, OBJECT, REFERENCES, text_reference};
use super::execute::{Execution, Heap, State};
use super::terms::{Range, Sort, Term};
use crate::analysis::java::program::{Action, Disturbance, Expr, Kind, Region, Step, Stmt};
use crate::analysis::java::ty::Ty;

/// The characters of a longer literal are not known.
const LONGEST_TEXT: usize = 256;

impl Execution<'_> {
    /// A region in which every object has any value.
    fn unknown_region(&mut self, region: usize, cause: Option<usize>) -> Term {
        let (own, ty) = self.regions.get_index(region).expect("the region is listed");
        let sort = if matches!(own, Region::Length | Region::Size) {
            Sort::Int(Range::new(0, i32::MAX.into()))
        } else {
            self.sort(ty)
        };
        let variables =
            if matches!(own, Region::Elements(_) | Region::Characters) { &[OBJECT, INDEX][..] } else { &[OBJECT] };
        let has_objects = ty.is_reference() && !matches!(ty, Ty::Enum(_));
        let is_mutable = own.is_mutable();
        let mut unknown = |sort: Sort| {
            let symbol = self.terms.symbol(variables.iter().map(|bound| Sort::Int(bound.range)).collect(), sort, cause);
            let operands = variables.iter().map(|&bound| self.terms.bound(bound)).collect();
            self.terms.apply(symbol, operands)
        };
        let of_present = unknown(sort);
        if !has_objects {
            return of_present;
        }
        // An object that is yet to be made may hold one that the method makes in the meantime.
        let of_later = unknown(Sort::Int(REFERENCES));
        let object = self.terms.bound(OBJECT);
        let first = self.terms.int(if is_mutable { REFERENCES.low } else { 1 });
        let last = self.terms.int(self.last_object());
        let is_present = self.terms.is_between(object, first, last);
        self.terms.ite(is_present, of_present, of_later)
    }

    /// A heap of which only the string literals are known.
    pub(super) fn first_heap(&mut self) -> Heap {
        let mut heap: Heap = (0..self.regions.len()).map(|region| self.unknown_region(region, None)).collect();
        let index = self.terms.bound(INDEX);
        for (number, text) in self.program.texts.iter().enumerate() {
            let reference = self.terms.int(text_reference(number));
            let length = self.terms.int(text.len() as i128);
            self.write(&mut heap, self.region(&Region::Length), reference, None, length);
            let region = self.region(&Region::Characters);
            let characters =
                text.iter().take(LONGEST_TEXT).zip(0..).fold(heap[region], |otherwise, (&unit, position)| {
                    let [unit, position] = [unit.into(), position].map(|value| self.terms.int(value));
                    let is_here = self.terms.eq(index, position);
                    self.terms.ite(is_here, unit, otherwise)
                });
            self.write(&mut heap, region, reference, None, characters);
        }
        heap
    }

    /// Gives an object a value, at one index or at all. The value may depend on the index.
    pub(super) fn write(&mut self, heap: &mut Heap, region: usize, object: Term, index: Option<Term>, value: Term) {
        let places = [Some((OBJECT, object)), index.map(|index| (INDEX, index))].into_iter().flatten();
        let tests = places.map(|(bound, own)| {
            let variable = self.terms.bound(bound);
            self.terms.eq(variable, own)
        });
        let tests = tests.collect_vec();
        let is_here = self.terms.and(tests);
        heap[region] = self.terms.ite(is_here, value, heap[region]);
    }

    /// Stores a value of an array's element type, at one index or at all.
    pub(super) fn store(&mut self, state: &mut State, array: &Expr, index: Option<Term>, value: &Expr) {
        let reference = self.term(array, state);
        let term = self.term(value, state);
        let term = if value.ty.is_reference() { self.cast(term, &value.ty, &Ty::Object) } else { term };
        self.write(&mut state.heap, self.region(&Region::of_elements(&value.ty)), reference, index, term);
    }

    pub(super) fn allocate(&mut self) -> Term {
        self.allocations += 1;
        self.terms.int(-self.allocations * BLOCK)
    }

    /// The rows of a matrix are the objects just after it, in its block.
    pub(super) fn new_array(&mut self, state: &mut State, ty: &Ty, lengths: &[Expr]) -> Term {
        let lengths = lengths.iter().map(|length| self.term(length, state)).collect_vec();
        let lengths =
            lengths.into_iter().map(|length| self.terms.wrap(length, Range::new(0, i32::MAX.into()))).collect_vec();
        let array = self.allocate();
        let mut element = ty.element().unwrap_or(ty);
        let length_region = self.region(&Region::Length);
        let object = self.terms.bound(OBJECT);
        let mut is_innermost = self.terms.eq(object, array);
        self.write(&mut state.heap, length_region, array, None, lengths[0]);
        if let Some(&length) = lengths.get(1) {
            let first = self.terms.plus(array, -1);
            let last = self.terms.plus(array, 1 - BLOCK);
            let index = self.terms.bound(INDEX);
            let position = self.terms.wrap(index, Range::new(0, i32::MAX.into()));
            let row = self.terms.sub(first, position);
            self.write(&mut state.heap, self.region(&Region::of_elements(element)), array, None, row);
            is_innermost = self.terms.is_between(object, last, first);
            state.heap[length_region] = self.terms.ite(is_innermost, length, state.heap[length_region]);
            element = element.element().unwrap_or(element);
        }
        let region = self.region(&Region::of_elements(element));
        let zero = self.constant(element, 0);
        state.heap[region] = self.terms.ite(is_innermost, zero, state.heap[region]);
        array
    }

    pub(super) fn disturb(&mut self, state: &mut State, disturbance: &Disturbance, is_kept: &dyn Fn(&Expr) -> bool) {
        let before = state.heap.clone();
        for region in 0..self.regions.len() {
            if self.is_disturbed(region, disturbance) {
                state.heap[region] = self.unknown_region(region, disturbance.cause);
            }
        }
        for object in disturbance.untouched.iter().filter(|object| is_kept(object)) {
            let reference = self.term(object, state);
            for (region, &old) in before.iter().enumerate() {
                if self.is_disturbed(region, disturbance) {
                    self.write(&mut state.heap, region, reference, None, old);
                }
            }
        }
        for array in disturbance.kept.iter().filter(|array| is_kept(array)) {
            let Some(region) = self.regions.get_index_of(&array.ty.element().map_or(Region::Size, Region::of_elements))
            else {
                continue;
            };
            let reference = self.term(array, state);
            self.write(&mut state.heap, region, reference, None, before[region]);
        }
    }

    fn is_disturbed(&self, region: usize, disturbance: &Disturbance) -> bool {
        let own = self.regions.get_index(region).map(|(own, _)| own);
        own.is_some_and(|own| {
            own.is_mutable()
                && !(disturbance.spares_steady && self.program.steady.contains(own))
                && disturbance.regions.as_ref().is_none_or(|regions| regions.contains(own))
        })
    }

    /// Forgets all that any number of rounds of `body` may change in the heap.
    ///
    /// What earlier rounds made counts from here on as having been there before, with any values, so a write to an
    /// object that the round itself makes changes nothing that is known.
    pub(super) fn forget_heap(&mut self, state: &mut State, body: &[Stmt]) {
        let assigned: FxHashSet<usize> = Stmt::all_in(body).filter_map(Stmt::assigned).collect();
        let mut aliases = FxHashMap::<usize, &Expr>::default();
        let mut made = FxHashSet::default();
        let mut writes = Vec::new();
        let mut disturbances = Vec::new();
        for statement in Stmt::all_in(body) {
            match &statement.action {
                Action::Assign(variable, value) if self.program.variables[*variable].is_fixed => {
                    _ = aliases.insert(*variable, value)
                }
                Action::New(variable, _) | Action::Proof(Step::Allocate(variable)) => _ = made.insert(*variable),
                Action::Store(array, _, value) | Action::Proof(Step::Fill(array, _, value)) => {
                    writes.push((self.region(&Region::of_elements(&value.ty)), array))
                }
                Action::Proof(Step::Write(region, object, _)) => writes.push((*region, object)),
                Action::Proof(Step::Disturb(disturbance)) => disturbances.push(disturbance),
                _ => {}
            }
        }
        fn resolved(expr: &Expr, aliases: &FxHashMap<usize, &Expr>) -> Expr {
            expr.replacing(&|part| {
                Some(resolved(
                    aliases
                        .get(&part.variable()?)
                        .filter(|alias| alias.ty.is_reference() || alias.operands.is_empty())?,
                    aliases,
                ))
            })
        }
        let writes = writes
            .into_iter()
            .filter(|(region, _)| self.regions.get_index(*region).is_some_and(|(own, _)| own.is_mutable()));
        let is_made = |object: &Expr| {
            std::iter::successors(Some(object), |outer| outer.operands.first().filter(|_| outer.kind == Kind::Cast))
                .any(|inner| inner.variable().is_some_and(|own| made.contains(&own)))
        };
        let writes = writes
            .map(|(region, object)| (region, resolved(object, &aliases)))
            .filter(|(_, object)| !is_made(object))
            .collect_vec();
        let changes = |region: usize| {
            writes.iter().any(|(own, _)| *own == region)
                || disturbances.iter().any(|own| self.is_disturbed(region, own))
        };
        let changing: FxHashSet<usize> = (0..self.regions.len()).filter(|&region| changes(region)).collect();
        let elements = |part: &Expr| self.region(&Region::of_elements(&part.ty));
        let is_steady = |object: &Expr| {
            object.parts().all(|part| match part.kind {
                Kind::Variable(variable) => !assigned.contains(&variable),
                Kind::Element(_) => !changing.contains(&elements(part)),
                Kind::Read(region, _) => !changing.contains(&region),
                Kind::Call(..) | Kind::Returns(..) => false,
                _ => true,
            })
        };
        let targets =
            writes.iter().map(|(region, object)| (*region, is_steady(object).then_some(object))).collect_vec();
        let targets = targets
            .into_iter()
            .map(|(region, object)| (region, object.map(|object| self.term(object, state))))
            .unique()
            .collect_vec();
        for disturbance in disturbances {
            self.disturb(state, disturbance, &|array| {
                array.variable().is_some_and(|variable| !assigned.contains(&variable))
            });
        }
        for (region, object) in targets {
            let unknown = self.unknown_region(region, None);
            match object {
                Some(object) => self.write(&mut state.heap, region, object, None, unknown),
                None => state.heap[region] = unknown,
            }
        }
    }
}
