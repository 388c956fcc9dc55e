//! Gives a model a variable for each cell that varies and matters, and translates the terms of tags.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::table::Table;
use crate::analysis::asm::explore::Symmetry;
use crate::analysis::asm::machine::{Cell, CellId, Effect, Machine, Store, ValueId};
use crate::analysis::asm::tags;
use crate::analysis::asm::term::{NULL, Term, Type};
use crate::analysis::asm::value::{Task, Value};
use crate::diagnostic::Place;
use crate::ir::deeper;
use crate::model::{Domain, EnumId, Expr, Likeness, Model, Op, Role, VarId, Variable};
use crate::search::orbits::Renaming;

pub(super) struct Cells<'a> {
    machine: &'a Machine,
    store: &'a Store,
    symmetry: Option<&'a Symmetry>,
    /// `null`, and then the tasks.
    tasks: EnumId,
    /// What each cell can hold, its initial value first.
    values: Vec<IndexSet<ValueId>>,
    variables: IndexMap<CellId, (VarId, Domain)>,
}

/// Gives cells that are alike the same values, renamed, though start-up code treats one task apart.
fn spread(symmetry: &Symmetry, values: &mut [IndexSet<ValueId>], matters: &mut FxHashSet<CellId>) {
    let generators = Renaming::generators(symmetry.orbits.members);
    let mut waiting: Vec<CellId> = (0..values.len() as u32).map(CellId).collect();
    while let Some(cell) = waiting.pop() {
        for renaming in &generators {
            let image = symmetry.cell(cell, renaming);
            let renamed: Vec<ValueId> =
                values[cell.0 as usize].iter().map(|value| symmetry.value(*value, renaming)).collect();
            let theirs = &mut values[image.0 as usize];
            let count = theirs.len();
            theirs.extend(renamed);
            let matters_now = matters.contains(&cell) && matters.insert(image);
            waiting.extend((matters_now || theirs.len() > count).then_some(image));
        }
    }
}

impl<'a> Cells<'a> {
    pub(super) fn declare(machine: &'a Machine, table: &'a Table, model: &mut Model) -> Self {
        let store = &table.space.store;
        let mut values: Vec<IndexSet<ValueId>> =
            table.space.initial().into_iter().map(|value| IndexSet::from([value])).collect();
        let slots = store.cells().filter(|(_, cell)| table.keeps_frames && matches!(cell, Cell::Stack(..)));
        let mut matters: FxHashSet<CellId> = slots.map(|(id, _)| id).collect();
        for case in table.groups.iter().flat_map(|group| &group.cases) {
            matters.extend(case.guard.iter().map(|literal| literal.0));
            for effect in &case.effects {
                if let Effect::Write(cell, value) | Effect::Expect(_, cell, value) = *effect {
                    values[cell.0 as usize].insert(value);
                    matters.extend(matches!(effect, Effect::Expect(..)).then_some(cell));
                }
            }
        }
        if let Some(symmetry) = &table.space.symmetry {
            spread(symmetry, &mut values, &mut matters);
        }
        let names =
            ["null".to_owned()].into_iter().chain(machine.tags.all_tasks().map(|task| format!("task{}", task.0)));
        let tasks = model.add_enumeration("task", model.place, names.map(|name| (name, model.place)).collect());
        let mut cells =
            Self { machine, store, symmetry: table.space.symmetry.as_ref(), tasks, values, variables: IndexMap::new() };

        let mut order: Vec<(CellId, Cell)> = store.cells().collect();
        order.sort_by_key(|cell| cell.1);
        for (id, cell) in order {
            let values = &mut cells.values[id.0 as usize];
            if matches!(cell, Cell::Stack(..))
                || values.iter().any(|value| machine.tags.all_tasks().any(|task| store.belongs_to(*value, task)))
            {
                values.insert(ValueId::UNDEFINED);
            }
            let mut name = machine.cell_name(cell);
            if !matches!(cell, Cell::Variable(_)) && machine.tags.variable(&name).is_some() {
                name += " (of the CPU)";
            }
            let place = cells.place(cell, model.place);
            let values = &cells.values[id.0 as usize];
            let domain = match machine.domain(cell) {
                Some(tags::Domain::Range(low, high)) => Domain::Range(low, high),
                Some(tags::Domain::Task { .. }) => Domain::Enumeration(tasks),
                _ if values.len() < 2 || !(matters.contains(&id) || machine.masks().any(|mask| mask.0 == cell)) => {
                    continue;
                }
                _ => {
                    let mut names = IndexSet::new();
                    for value in values {
                        // Mixed values that differ only in bytes of no interest are called the same.
                        let name = machine.content_name(store, cell, store.value(*value));
                        names.insert(if names.contains(&name) { format!("{name} ({})", names.len()) } else { name });
                    }
                    Domain::Enumeration(model.add_enumeration(
                        format!("{name} values"),
                        place,
                        names.into_iter().map(|name| (name, place)).collect(),
                    ))
                }
            };
            let is_ghost = matches!(
                cell,
                Cell::Status(_)
                    | Cell::Mask(_)
                    | Cell::Kept(..)
                    | Cell::Order { .. }
                    | Cell::Creating
                    | Cell::Exiting
                    | Cell::Starting
                    | Cell::Interrupted(..)
            );
            let role = if is_ghost { Role::Internal } else { Role::Data };
            let initial = cells.number(id, domain, values[0]);
            cells.variables.insert(
                id,
                (model.add_variable(Variable { role, ..Variable::new(name, place, domain, initial) }), domain),
            );
        }
        cells
    }

    /// How the model's variables and their values are renamed with the tasks, if the search found those alike.
    pub(super) fn likeness(&self) -> Option<Likeness> {
        let symmetry = self.symmetry?;
        let variable = |(cell, (variable, domain)): (&CellId, &(VarId, Domain))| {
            let values = match domain {
                Domain::Enumeration(id) if *id == self.tasks => (NULL..self.machine.tags.tasks as i64)
                    .map(|task| self.store.find_value(tags::pointer(task)).expect("every task has run").0)
                    .collect(),
                Domain::Enumeration(_) => self.values[cell.0 as usize].iter().map(|value| value.0).collect(),
                Domain::Range(..) | Domain::Boolean => Vec::new(),
            };
            (*variable, cell.0, values)
        };
        Some(Likeness::new(symmetry.orbits.clone(), self.variables.iter().map(variable)))
    }

    fn place(&self, cell: Cell, otherwise: Place) -> Place {
        match cell {
            Cell::Variable(index) => self.machine.tags.variables[index].place,
            Cell::Member(_, index) => self.machine.tags.members[index].place,
            Cell::Scenario(index) => self.machine.tags.scenarios[index].place,
            _ => otherwise,
        }
    }

    /// How the model holds a value of a cell.
    fn number(&self, cell: CellId, domain: Domain, value: ValueId) -> i64 {
        let tagged = || self.machine.number_in(self.store.cell(cell), self.store.value(value));
        match domain {
            Domain::Enumeration(id) if id == self.tasks => tagged() - NULL,
            Domain::Enumeration(_) => self.values[cell.0 as usize]
                .get_index_of(&value)
                .expect("each value that a step names is in its cell's type")
                as i64,
            _ => tagged(),
        }
    }

    /// The cells that have a variable.
    pub(super) fn all(&self) -> impl Iterator<Item = (CellId, Cell)> + '_ {
        self.variables.keys().map(|id| (*id, self.store.cell(*id)))
    }

    /// The variable of a cell, if it has one, and a value as a constant of its type.
    pub(super) fn pair(&self, cell: CellId, value: ValueId) -> Option<(Expr, Expr)> {
        let (variable, domain) = *self.variables.get(&cell)?;
        Some((Expr::Var(variable), Expr::of(domain, self.number(cell, domain, value))))
    }

    pub(super) fn holds(&self, cell: CellId, value: ValueId) -> Expr {
        let values = &self.values[cell.0 as usize];
        match self.pair(cell, value) {
            Some((variable, constant)) if values.contains(&value) => variable.equals(constant),
            _ => Expr::Bool(values.contains(&value)),
        }
    }

    /// Whether a cell holds a value that passes a test. `None` if the model has dropped the cell.
    pub(super) fn holds_any(&self, cell: CellId, test: impl Fn(ValueId, Value) -> bool) -> Option<Expr> {
        let values = &self.values[cell.0 as usize];
        let passing = values.iter().filter(|value| test(**value, self.store.value(**value)));
        (values.len() == 1 || self.variables.contains_key(&cell))
            .then(|| Expr::any(passing.map(|value| self.holds(cell, *value))))
    }

    fn id(&self, cell: Cell) -> Option<CellId> {
        self.store.find(cell)
    }

    /// The variable of a cell that is tagged with a range or a task.
    pub(super) fn variable(&self, cell: Cell) -> Expr {
        let variable = self.id(cell).and_then(|id| self.variables.get(&id));
        Expr::Var(variable.expect("every such cell is written at power-on, and gets a variable").0)
    }

    pub(super) fn at(&self, line: usize) -> Expr {
        self.variable(Cell::Line).equals(Expr::Int(line as i64))
    }

    pub(super) fn term(&self, term: &Term) -> Expr {
        let inner = |term: &Term| deeper(|| self.term(term));
        match term {
            Term::Constant(Type::Truth, value) => Expr::Bool(*value != 0),
            Term::Constant(Type::Integer, value) => Expr::Int(*value),
            Term::Constant(Type::Task, task) => Expr::Enum(self.tasks, (task - NULL) as usize),
            Term::Variable(index) => self.variable(Cell::Variable(*index)),
            Term::Current => self.variable(Cell::Current),
            Term::Line => self.variable(Cell::Line),
            Term::Masked => {
                let masks = self
                    .machine
                    .masks()
                    .filter_map(|(cell, open)| self.holds_any(self.id(cell)?, |_, value| value != open));
                Expr::any(masks)
            }
            Term::Member(owner, index) => {
                let of_null = match self.machine.tags.members[*index].domain {
                    tags::Domain::Range(..) => Expr::Int(0),
                    _ => Expr::Enum(self.tasks, 0),
                };
                let owner = inner(owner);
                let is = |task: Task| owner.clone().equals(Expr::Enum(self.tasks, usize::from(task.0) + 1));
                self.machine
                    .tags
                    .all_tasks()
                    .fold(of_null, |others, task| is(task).choose(self.variable(Cell::Member(task, *index)), others))
            }
            Term::Not(operand) => inner(operand).negated(),
            Term::Binary(op, left, right) => {
                let op = Op::of(*op).expect("a term has only the operators of models");
                inner(left).binary(op, inner(right))
            }
            Term::Temporal(op, left, right) => {
                Expr::Temporal(*op, inner(left).into(), right.as_ref().map(|right| inner(right).into()))
            }
        }
    }
}
