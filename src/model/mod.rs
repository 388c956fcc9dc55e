//! The model dialect with its names resolved: a finite transition system and its claims.
//!
//! A pass reads a [`Model`] from the tree, changes it, and writes it back. `docs/ir.md` gives the meaning.

mod claims;
mod expr;
mod formula;
mod interval;
mod judge;
mod likeness;
mod read;
mod replay;
pub(crate) mod shaped;
pub(crate) mod verdict;
mod walk;
mod write;

pub(crate) use claims::{Answer, Claims, Findings, MOST_SHOWN_STEPS, Run, RunTree};
pub(crate) use expr::{Expr, Op, Temporal};
pub(crate) use formula::{Goal, both_ways};
pub(crate) use interval::Interval;
pub(crate) use likeness::Likeness;
pub(crate) use read::{LARGEST_ARRAY, Type};
pub(crate) use replay::{Replayer, Snapshot, Walker};

use crate::diagnostic::Place;
use crate::ir::view::AssertionStatus;
pub(crate) use crate::ir::view::{NoteKind, VariableRole as Role};

macro_rules! id {
    ($($(#[$doc:meta])* $name:ident in $field:ident: $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(pub(crate) usize);

        impl std::ops::Index<$name> for Model {
            type Output = $item;
            fn index(&self, id: $name) -> &$item {
                &self.$field[id.0]
            }
        }
    )*};
}

id! {
    EnumId in enumerations: Enumeration;
    VarId in variables: Variable;
    InboxId in inboxes: Inbox;
    ProcedureId in procedures: Procedure;
    ProcessId in processes: Process;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    pub(crate) name: String,
    pub(crate) place: Place,
    /// What was read to make it.
    pub(crate) read: Option<String>,
    /// Turns weak fairness off for every process.
    pub(crate) unfair: bool,
    pub(crate) notes: Vec<Note>,
    pub(crate) enumerations: Vec<Enumeration>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) inboxes: Vec<Inbox>,
    pub(crate) procedures: Vec<Procedure>,
    pub(crate) processes: Vec<Process>,
    /// Conditions that hold infinitely often on every run that counts.
    pub(crate) justice: Vec<(Expr, Place)>,
    /// The assertions about states and runs; the others are statements.
    pub(crate) assertions: Vec<Assertion>,
    pub(crate) likeness: Option<Likeness>,
}

/// A remark that the report passes on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    pub(crate) kind: NoteKind,
    pub(crate) text: String,
    pub(crate) place: Place,
}

#[derive(Clone, Debug)]
pub(crate) struct Enumeration {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) values: Vec<(String, Place)>,
}

/// The values of a variable. Each is held as an integer: false is 0, and an enumerator is its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    Boolean,
    Range(i64, i64),
    Enumeration(EnumId),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) domain: Domain,
    pub(crate) is_array: bool,
    /// One value for each element; one for a scalar.
    pub(crate) initial: Vec<i64>,
    pub(crate) role: Role,
    /// Warn of each value that is never reached.
    pub(crate) every_value: bool,
}

impl Variable {
    /// What users call one of its values: `name[index]`, or the name of a scalar.
    pub(crate) fn element_name(&self, index: usize) -> String {
        if self.is_array { format!("{}[{index}]", self.name) } else { self.name.clone() }
    }

    /// A scalar of the user's data.
    pub(crate) fn new(name: impl Into<String>, place: Place, domain: Domain, initial: i64) -> Self {
        Self {
            name: name.into(),
            place,
            domain,
            is_array: false,
            initial: vec![initial],
            role: Role::Data,
            every_value: false,
        }
    }

    /// A scalar that traces leave out.
    pub(crate) fn internal(name: impl Into<String>, place: Place, domain: Domain, initial: i64) -> Self {
        Self { role: Role::Internal, ..Self::new(name, place, domain, initial) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Inbox {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) capacity: usize,
    pub(crate) fields: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub(crate) struct Procedure {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) body: Vec<Stmt>,
    /// The action that a trace shows when it runs.
    pub(crate) action: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Process {
    pub(crate) name: String,
    pub(crate) place: Place,
    /// Whether weak fairness makes it move.
    pub(crate) fair: bool,
    pub(crate) steps: Vec<Step>,
}

/// An atomic step. It is enabled unless an `Await` fails before any `Assert` does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub(crate) place: Place,
    pub(crate) label: Label,
    /// The step is no move for fairness or `stuck`.
    pub(crate) idle: bool,
    /// Fairness does not make the process move while only such steps are enabled.
    pub(crate) optional: bool,
    /// A trace shows the event and the place of the process's last step.
    pub(crate) continues: bool,
    /// Warn if no such step with this place is ever enabled.
    pub(crate) expected: bool,
    pub(crate) body: Vec<Stmt>,
}

/// What a trace shows of a step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Label {
    pub(crate) state: Option<String>,
    pub(crate) event: Option<String>,
    pub(crate) actions: Vec<String>,
    pub(crate) next: Option<String>,
    /// The source line, for steps that come from code.
    pub(crate) text: Option<String>,
    /// The lines of its cell that it takes, from 0, if the cell has several.
    pub(crate) lines: Box<[u16]>,
    /// Few steps have it, and a model may have millions.
    pub(crate) elapses: Option<Box<Elapse>>,
}

/// How far a step moves the clock of a trace.
#[derive(Clone, Debug)]
pub(crate) struct Elapse {
    pub(crate) microseconds: i64,
    /// The name of the variable by whose value before the step that is multiplied.
    pub(crate) times: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stmt {
    Await(Expr, Place),
    /// The target is an [`Expr::Var`] or an [`Expr::Element`].
    Assign(Expr, Expr, Place),
    Assert(Box<Assertion>),
    If(Expr, Vec<Stmt>, Vec<Stmt>, Place),
    Invoke(ProcedureId),
    Enqueue(InboxId, Vec<Expr>, Place),
    Dequeue(InboxId),
    /// A warning, if the condition can be true here.
    Warn(Expr, String, Place),
}

/// How an assertion's expression is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// True wherever the statement is met or, outside steps, in every state. The search stops where it is false.
    Always,
    /// True in some state. `a && F b` asks for one run through `a` and then `b`.
    Reach,
    Ltl,
    Ctl,
    /// Wherever it is true, the process can move again on some run.
    Stuck(ProcessId),
}

/// Assertions with one kind and name are one claim, and get one result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assertion {
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) form: Form,
    pub(crate) expr: Expr,
    pub(crate) status: AssertionStatus,
    pub(crate) expect_failure: bool,
    /// A failure makes the claim `incomplete`, not `violated`.
    pub(crate) undecided: bool,
    /// What a failure at this place means.
    pub(crate) message: Option<String>,
    /// What the result says about the source.
    pub(crate) reason: Option<String>,
    /// Made by `insert-range-checks`.
    pub(crate) generated: bool,
}

impl Assertion {
    pub(crate) fn new(kind: &str, name: impl Into<String>, place: Place, form: Form, expr: Expr) -> Self {
        Self {
            kind: kind.to_owned(),
            name: name.into(),
            place,
            form,
            expr,
            status: AssertionStatus::Written,
            expect_failure: false,
            undecided: false,
            message: None,
            reason: None,
            generated: false,
        }
    }
}

impl From<Assertion> for Stmt {
    fn from(assertion: Assertion) -> Self {
        Self::Assert(Box::new(assertion))
    }
}

impl Model {
    pub(crate) fn add_enumeration(
        &mut self,
        name: impl Into<String>,
        place: Place,
        values: Vec<(String, Place)>,
    ) -> EnumId {
        self.enumerations.push(Enumeration { name: name.into(), place, values });
        EnumId(self.enumerations.len() - 1)
    }

    pub(crate) fn add_variable(&mut self, variable: Variable) -> VarId {
        self.variables.push(variable);
        VarId(self.variables.len() - 1)
    }

    pub(crate) fn add_procedure(&mut self, name: impl Into<String>, place: Place, body: Vec<Stmt>) -> ProcedureId {
        self.procedures.push(Procedure { name: name.into(), place, body, action: None });
        ProcedureId(self.procedures.len() - 1)
    }

    /// The least and the greatest integer that holds a value of `domain`.
    pub(crate) fn bounds(&self, domain: Domain) -> (i64, i64) {
        match domain {
            Domain::Boolean => (0, 1),
            Domain::Range(low, high) => (low, high),
            Domain::Enumeration(id) => (0, self[id].values.len() as i64 - 1),
        }
    }

    /// Every step, with its process, in the order that numbers them.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (ProcessId, &Step)> {
        self.processes
            .iter()
            .enumerate()
            .flat_map(|(id, process)| process.steps.iter().map(move |step| (ProcessId(id), step)))
    }
}
